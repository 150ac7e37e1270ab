#pragma once

#include "IR/Builder.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace ptoc {

/// Replaces each operation of `region` for which `rewrite` returns true with whatever it built. The builder
/// has that operation's location. Nested regions are left to `rewrite`.
void rewriteEach(Function &function, Region &region, llvm::function_ref<bool(Op &, const Builder &)> rewrite);

/// Builds `taken`, `otherwise`, or an `if` with both.
void buildEither(const Builder &builder, Sym condition, llvm::function_ref<void(const Builder &)> taken,
                 llvm::function_ref<void(const Builder &)> otherwise);

/// The buffers that an operation and those nested in it use, in order of first use.
struct BufferUses {
  llvm::SmallSetVector<Value *, 4> all, written;

  explicit BufferUses(Op &op);
  bool conflictsWith(const BufferUses &other) const;
};

/// The variables and values that an operation and those nested in it define.
class Definitions {
public:
  explicit Definitions(Op &op);

  bool contains(const Value *value) const { return values.contains(value); }
  /// Whether `scalar` mentions one of them, other than `except`.
  bool affects(Sym scalar, Sym except = {}) const;

private:
  llvm::DenseSet<const Value *> values;
  llvm::DenseSet<const SymNode *> variables;
};

/// `scalar` with `value` in place of the variable or application `atom`.
Sym replaced(Sym scalar, Sym atom, Sym value);

/// The most elements that an array of these sizes can have; INT64_MAX if there is no bound.
int64_t mostElements(llvm::ArrayRef<Sym> sizes);

/// May be negative.
Sym tripCount(const Op &loop);

/// The position on each axis, last fastest, of trip `index` among `counts`.
Syms delinearize(Sym index, llvm::ArrayRef<Sym> counts);

} // namespace ptoc
