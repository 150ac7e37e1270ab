#pragma once

#include "IR/Attributes.h"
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

/// The sizes that `set_cube_tile_shapes` asks for.
struct CubeHint {
  struct Sizes {
    int64_t l0, l1;
    bool operator==(const Sizes &) const = default;
  };
  Sizes m, k, n;

  bool operator==(const CubeHint &) const = default;
  /// In the order of the source and of graph text.
  std::vector<int64_t> listed() const { return {m.l0, m.l1, k.l0, k.l1, n.l0, n.l1}; }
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
  llvm::StringRef label;              ///< From `set_semantic_label`.
  llvm::ArrayRef<int64_t> hint;       ///< The sizes of `set_vec_tile_shapes`, if any are in force.
  const CubeHint *cubeHint = nullptr; ///< Only on a `matmul`.

  const OpInfo &info() const { return infoOf(kind); }
  bool has(uint32_t traits) const { return info().has(traits); }
  Region &body() { return regions.front(); }
  const Region &body() const { return regions.front(); }

  /// For code that takes any operation. A view from OpViews.h reads an operation whose kind is known.
  template <class T>
  std::optional<T> get(const AttrKey<T> &key) const {
    const Attr *given = find(key);
    return given ? key.read(*given) : std::nullopt;
  }
  template <class T>
  const Attr *find(const AttrKey<T> &key) const {
    for (const Attr &given : attrs)
      if (given.is(key))
        return &given;
    return nullptr;
  }
  void set(Attr attr);
  template <class T>
  void unset(const AttrKey<T> &key) {
    std::erase_if(attrs, [&](const Attr &given) { return given.is(key); });
  }
};

struct Parameter {
  /// A `Size` is a dynamic size, listed before the parameters whose shapes use it. The vector side of a
  /// mixed task runs on two cores, and its `Half`, 0 or 1, tells them apart.
  enum class Kind : uint8_t { In, Out, InOut, Size, Half, Int, Float };

  Kind kind;
  std::string name;
  Value *buffer = nullptr; ///< For `In`, `Out` and `InOut`.
  Sym scalar = {};         ///< For the others.
  const Location *location = nullptr;
  /// What the caller passes, once `expand` has made `u8` of a buffer of a coded type.
  std::optional<Type> declared = {};

  const Type &declaredType() const { return declared ? *declared : buffer->type; }
};
llvm::StringRef nameOf(Parameter::Kind kind);

/// Why something will run slowly, for `--profile` to show at its line.
struct Remark {
  const Location *location;
  std::string text;
};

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

  // Of a block. Its parameters are buffers, then scalars, then the range of trips that it is to run.
  llvm::ArrayRef<Parameter> parametersBeforeTrips() const { return llvm::ArrayRef(parameters).drop_back(2); }
  Sym firstTrip() const { return parameters[parameters.size() - 2].scalar; }
  Sym endOfTrips() const { return parameters.back().scalar; }
  std::optional<Sym> half() const;

  std::string name;
  std::optional<Core> core; ///< Of a block.
  std::vector<Parameter> parameters;
  Region body;
  const Location *location = nullptr;
  std::vector<Remark> remarks;

private:
  SymContext &symbols;
  std::deque<Op> ops;
  std::deque<Value> values;
  llvm::StringMap<unsigned> variableNames;
};

/// The two vector cores of a mixed task each take half of its vector work.
inline constexpr int HalvesPerTask = 2;

/// What a `call` runs: one block, or the cube side and the vector side of a mixed task together.
struct Task {
  std::string name;
  llvm::SmallVector<Function *, 2> blocks;

  bool isMixed() const { return blocks.size() > 1; }
  Function &cubeSide() const { return *blocks.front(); }
  Function &vectorSide() const { return *blocks.back(); }
};

enum class Stage : uint8_t { Tensor, Tile, Block, Execute };
llvm::StringRef nameOf(Stage stage);

/// One file's kernels at some stage, and the storage behind them.
class Program {
public:
  Function &addKernel(std::string name);
  /// A function that is in neither list yet.
  std::unique_ptr<Function> newFunction(std::string name);
  /// Adds a task that is this one block.
  Function &addBlock(std::unique_ptr<Function> block);
  const Task *findTask(llvm::StringRef name) const;

  // Copies that live as long as the program.
  llvm::StringRef save(llvm::StringRef text);
  const Location *save(const Location &location) { return &locations.emplace_back(location); }
  const CubeHint *save(const CubeHint &hint) { return &cubeHints.emplace_back(hint); }
  llvm::ArrayRef<int64_t> saveHint(std::vector<int64_t> hint) { return hints.emplace_back(std::move(hint)); }

  Stage stage = Stage::Tensor;
  std::string target;   ///< Empty until a pass has depended on it.
  std::string lastPass; ///< The last required pass that ran, which fixes the graph's form.
  std::vector<std::unique_ptr<Function>> kernels;
  std::vector<std::unique_ptr<Function>> blocks; ///< Those of all tasks, in their order.
  std::vector<Task> tasks;

private:
  SymContext symbols;
  llvm::StringSet<> strings;
  std::deque<Location> locations;
  std::deque<std::vector<int64_t>> hints;
  std::deque<CubeHint> cubeHints;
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
