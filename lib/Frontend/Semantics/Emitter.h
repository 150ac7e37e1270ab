#pragma once

#include "Frontend/Semantics/Buffers.h"
#include "Frontend/Semantics/ElementReads.h"
#include "Frontend/Semantics/Message.h"
#include "Frontend/Semantics/Object.h"
#include "Frontend/Syntax/Source.h"
#include "IR/Builder.h"

namespace ptoc::frontend {

/// How far evaluation has come in a kernel, a constant or one inlined call.
struct Activation {
  const SourceFile *file;
  Position at;
  llvm::StringRef helper = {};
  Activation *caller = nullptr;
  bool isPrelude = false;
  const Location *callLocation = nullptr; ///< Worked out when first needed.
};

/// A loop of the source, unrolled or not, on its present trip.
struct Trip {
  uint32_t id;
  llvm::StringRef name;
  Sym index;
  Truth isFirst, isLast;
  std::optional<Range> ends = {}; ///< The first and last index of a run-time loop, if they are constants.
};

/// What a file has cost so far.
struct Effort {
  int64_t steps = 0;
  int64_t operations = 0; ///< Without those in the region that is being built.
};

/// Builds the graph of one function for the built-in operations. It knows where in the source and in the
/// control flow they are, and so whether a condition is an error now, a check for later, or nothing.
class Emitter {
public:
  Emitter(Program &program, Function &function, Effort &effort)
      : program(program), function(function), region(&function.body), effort(effort) {}
  Emitter(const Emitter &) = delete;
  ~Emitter() { effort.operations += function.body.size(); }

  /// For the current source position, with the label and the vector hint in force.
  Builder build();
  /// The same without a hint, for what has no tiles.
  Builder control();
  const Location *location() { return locate(*activation); }

  /// Throws.
  template <class... Parts>
  [[noreturn]] void fail(ErrorCode code, const Parts &...parts) {
    raise(code, Message(parts...));
  }
  /// An error now if `condition` is known to fail, else a check at run time unless it is known to hold.
  template <class... Parts>
  void require(Sym condition, ErrorCode code, const Parts &...parts) {
    if (!isKnown(condition))
      demand(condition, code, Message(parts...));
  }
  /// The same, for a condition that is not known to hold.
  void demand(Sym condition, ErrorCode code, Message message);
  /// Never an error now.
  void checkAtRunTime(Sym condition, ErrorCode code, Message message);

  /// Counts compile-time work, and refuses a program that is too large.
  void step(int64_t cost = 1);
  int64_t operationCount() const { return effort.operations + region->size(); }
  [[noreturn]] void refuseSize();

  /// `scalar`, or a name for it once it is large, which keeps every expression small.
  Sym named(Sym scalar);
  /// `a * b` as a program means it. The parameters' shapes may show that it does not wrap.
  Sym wrappedProduct(Sym a, Sym b) const;
  void noteParameterShape(llvm::ArrayRef<Sym> shape);
  List list(std::vector<Object> items);
  List list(llvm::ArrayRef<Sym> items) { return list(std::vector<Object>(items.begin(), items.end())); }

  void requireAddressable(const Type &type);
  /// Any operation with a result; refuses ranks that tensors cannot have.
  Value *value(OpKind kind, Builder::Values operands, Type type, Builder::Attrs attrs = {});
  /// What a tensor or a buffer holds now.
  Value *snapshot(Value *x);
  /// The same of a buffer, for an update, which needs no earlier write.
  Value *contentsOf(Value *buffer);
  /// An element of an integer tensor. It is the same scalar as before if the element cannot have changed.
  Sym readElement(Value *x, llvm::ArrayRef<Sym> index, llvm::StringRef name);
  Value *declareBuffer(DType dtype, llvm::ArrayRef<Sym> shape, llvm::StringRef name);
  /// A buffer of `shape` in the memory of `buffer`. It is in no graph: accesses go to its storage.
  Value *declareAlias(Value *buffer, llvm::ArrayRef<Sym> shape);
  /// The buffer that `target` refers to, which is about to be written.
  Value *writable(const Object &target, llvm::StringRef name);
  /// Empty unless `x` is a named buffer or a snapshot of one.
  llvm::StringRef nameOf(const Value *x) const;
  /// For messages: that name in quotes, or "the tensor".
  std::string subject(const Value *x) const;

  /// The body of a run-time loop or branch is built while one of these lives.
  class Inside {
  public:
    /// `entered` is the condition for getting there; it is then taken as known.
    Inside(Emitter &emitter, Region &body, bool isLoop, Sym entered);
    Inside(const Inside &) = delete;
    ~Inside();

  private:
    Emitter &emitter;
    Region *outer;
    size_t outerSize, knownCount;
    bool wasDead;
    ElementReads::Mark readsOutside;
  };
  size_t depth() const { return levels.size(); }
  /// Appends operations that were built elsewhere.
  void splice(const Region &operations);
  uint32_t newId() { return ++lastId; }

  Program &program;
  Activation *activation = nullptr;
  /// What the user wrote for the operation being built, even when the prelude is building it.
  llvm::StringRef operation;
  std::vector<Trip> trips;
  Buffers buffers;
  llvm::StringRef label;
  llvm::ArrayRef<int64_t> vectorHint;
  const CubeHint *cubeHint = nullptr;

private:
  using SymKey = std::pair<const SymNode *, int64_t>;

  const Location *locate(Activation &place);
  [[noreturn]] void raise(ErrorCode code, const Message &message);
  void refuseAtLoopEnds(Sym condition, ErrorCode code, const Message &message);
  bool isKnown(Sym condition) const;
  void learn(Sym condition);

  Function &function;
  Region *region;
  std::vector<Level> levels;
  bool isDead = false; ///< No run can get here.
  llvm::DenseSet<SymKey> known;
  std::vector<SymKey> knownInOrder;
  llvm::DenseMap<std::pair<const char *, const Location *>, const Location *> locations;
  ElementReads elementReads;
  std::vector<Syms> parameterShapes; ///< Those that are a product of several dynamic sizes.
  Effort &effort;
  uint32_t lastId = 0;
};

} // namespace ptoc::frontend
