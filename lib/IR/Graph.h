#pragma once

#include "IR/Location.h"
#include "IR/OpTable.h"
#include "IR/Sym.h"
#include "Support/DType.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <deque>
#include <vector>

namespace ptoc {

/// `None` is a value that has no home yet, or lives in registers; `GM` marks a buffer.
enum class Memory : uint8_t { None, GM, UB, L1, L0A, L0B, L0C };
llvm::StringRef nameOf(Memory memory);

struct Type {
  DType dtype = DType::F32;
  Syms shape;
  Syms valid; ///< Between 0 and `shape` on each axis.
  Memory memory = Memory::None;

  /// Wholly valid.
  static Type whole(DType dtype, llvm::ArrayRef<Sym> shape, Memory memory = Memory::None) {
    return {dtype, Syms(shape), Syms(shape), memory};
  }
  int rank() const { return static_cast<int>(shape.size()); }
  bool isBuffer() const { return memory == Memory::GM; }
  Type withDType(DType other) const { return {other, shape, valid, memory}; }
  /// Of the whole shape.
  Sym bytes() const { return product(shape) * sizeOf(dtype); }
  bool operator==(const Type &) const = default;
  std::string str() const;
};

/// The element strides of a row-major array.
Syms contiguousStrides(llvm::ArrayRef<Sym> shape);

struct Op;

struct Value {
  Type type;
  Op *definer = nullptr; ///< Null for a parameter.
  uint32_t id = 0;       ///< Dense within its function, for side tables.
};

struct Attr {
  enum class Kind : uint8_t { Scalar, List, Text };

  // `name` is a literal, or saved in the `Program`.
  Attr(llvm::StringRef name, Sym scalar) : name(name), kind(Kind::Scalar), scalars{scalar} {}
  Attr(llvm::StringRef name, llvm::ArrayRef<Sym> list) : name(name), kind(Kind::List), scalars(list) {}
  Attr(llvm::StringRef name, llvm::StringRef text) : name(name), kind(Kind::Text), text(text) {}
  template <std::integral T>
  Attr(llvm::StringRef name, T value) : Attr(name, Sym(value)) {}
  bool operator==(const Attr &) const = default;

  llvm::StringRef name;
  Kind kind;
  llvm::SmallVector<Sym, 1> scalars;
  std::string text;
};

/// Operations in program order. To erase or move one, edit the list; the function keeps it alive.
using Region = std::vector<Op *>;

struct Op {
  OpKind kind;
  llvm::SmallVector<Value *, 3> operands;
  std::vector<Attr> attrs;
  Value *result = nullptr;
  std::optional<Sym> variable;
  std::vector<Region> regions;
  const Location *location = nullptr;
  llvm::StringRef label;        ///< From `set_semantic_label`.
  llvm::ArrayRef<int64_t> hint; ///< The tile hint in force, if any.

  const OpInfo &info() const { return infoOf(kind); }
  bool has(uint32_t traits) const { return info().has(traits); }
  Region &body() { return regions.front(); }
  const Region &body() const { return regions.front(); }

  const Attr *find(llvm::StringRef name) const;
  // Asking for an attribute that is absent is a compiler bug.
  Sym sym(llvm::StringRef name) const;
  int64_t integer(llvm::StringRef name) const;
  llvm::ArrayRef<Sym> list(llvm::StringRef name) const;
  llvm::StringRef text(llvm::StringRef name) const;
  /// Present and not 0.
  bool flag(llvm::StringRef name) const;
  void set(Attr attr);
  void unset(llvm::StringRef name);
};

struct Parameter {
  /// A `Size` is a dynamic size, listed before the parameters whose shapes use it.
  enum class Kind : uint8_t { In, Out, InOut, Size, Int, Float };

  Kind kind;
  std::string name;
  Value *buffer = nullptr; ///< For `In`, `Out` and `InOut`.
  Sym scalar = {};         ///< For the others.
  const Location *location = nullptr;
};
llvm::StringRef nameOf(Parameter::Kind kind);

/// A kernel or a block.
class Function {
public:
  Function(SymContext &symbols, std::string name) : name(std::move(name)), symbols(symbols) {}
  Function(const Function &) = delete;
  Function &operator=(const Function &) = delete;

  /// An operation that is in no region yet; `Builder` is the usual way to make one.
  Op *newOp(OpKind kind);
  Value *newValue(Type type, Op *definer);
  /// Named `stem`, or `stem.N` if that is taken.
  Sym newVariable(llvm::StringRef stem, const Facts &facts);
  size_t valueCount() const { return values.size(); }

  /// Its type may use only scalars that were added before.
  Value *addBuffer(Parameter::Kind kind, std::string name, Type type, const Location *location = nullptr);
  Sym addScalar(Parameter::Kind kind, std::string name, const Location *location = nullptr, Facts facts = {});

  std::string name;
  std::string core; ///< Of a block: "vector", "cube" or "host".
  std::vector<Parameter> parameters;
  Region body;
  const Location *location = nullptr;

private:
  SymContext &symbols;
  std::deque<Op> ops;
  std::deque<Value> values;
  llvm::StringMap<unsigned> variableNames;
};

enum class Stage : uint8_t { Tensor, Tile, Block, Execute };
llvm::StringRef nameOf(Stage stage);

/// One file's kernels at some stage, and the storage behind them.
class Program {
public:
  Function &addKernel(std::string name);
  /// A function that is in neither list yet.
  std::unique_ptr<Function> newFunction(std::string name);
  const Function *findBlock(llvm::StringRef name) const;

  // Copies that live as long as the program.
  llvm::StringRef save(llvm::StringRef text);
  const Location *save(const Location &location) { return &locations.emplace_back(location); }
  llvm::ArrayRef<int64_t> saveHint(std::vector<int64_t> hint) { return hints.emplace_back(std::move(hint)); }

  Stage stage = Stage::Tensor;
  std::string target;   ///< Empty until a pass has depended on it.
  std::string lastPass; ///< The last required pass that ran, which fixes the graph's form.
  std::vector<std::unique_ptr<Function>> kernels, blocks;

private:
  SymContext symbols;
  llvm::StringSet<> strings;
  std::deque<Location> locations;
  std::deque<std::vector<int64_t>> hints;
};

/// Visits each operation before those in its regions.
void walk(const Region &region, llvm::function_ref<void(Op &)> visit);
/// Visits each region after those nested in it, so `visit` may edit the list.
void walkRegions(Region &region, llvm::function_ref<void(Region &)> visit);
/// Visits the scalars in an operation's attributes and result type.
void forEachSym(Op &op, llvm::function_ref<void(Sym &)> visit);

/// The facts about the variable that `op` binds, from its attributes and operands.
Facts factsBoundBy(const Op &op);

} // namespace ptoc
