#pragma once

#include "IR/Graph.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace ptoc::frontend {

/// Makes two reads of one unchanged element one scalar, so that `x[s[0]:s[0] + 1]` has the constant size 1.
class ElementReads {
public:
  /// `contents` is the result of a `read`.
  void noteSnapshot(const Value *contents, bool isReadOnly);
  void noteWrite(const Value *buffer) { lastWrites[buffer] = ++clock; }

  /// The scalar of an earlier read that is in scope, or else the one that `read` makes.
  Sym findOrRead(const Value *x, llvm::ArrayRef<Sym> index, llvm::function_ref<Sym()> read);

  /// What `leave` must restore at the end of a run-time loop or branch.
  struct Mark {
    size_t readCount = 0;
    int64_t loopStart = 0;
  };
  Mark enter(bool isLoop);
  void leave(Mark mark);

private:
  /// An element and how its tensor was computed, written out as numbers.
  using Key = std::vector<int64_t>;
  using Scalars = std::map<Key, Sym>;

  void describe(const Value *x, Key &key, int &operationsLeft) const;

  int64_t clock = 0, loopStart = 0;
  llvm::DenseMap<const Value *, int64_t> lastWrites; ///< Of buffers.
  llvm::DenseMap<const Value *, int64_t> versions;   ///< Of snapshots: when their buffer last changed.
  Scalars scalars;
  std::vector<Scalars::iterator> inOrder;
};

} // namespace ptoc::frontend
