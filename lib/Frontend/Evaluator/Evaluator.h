#pragma once

#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Evaluator/Unit.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ptoc::frontend {

/// Runs a program at compile time. Constants, helpers, `range` and constant branches disappear; what is left
/// for run time goes through the `Emitter` into the graph. A statement that fails is reported and skipped.
class Evaluator {
public:
  Evaluator(const Unit &unit, Program &program, Reporter &reporter)
      : unit(unit), program(program), reporter(reporter) {}

  void evaluateConstants();
  void translateKernel(const Declaration &kernel);

private:
  struct Binding {
    Object object;
    Position at;
  };
  using Scope = llvm::SmallDenseMap<llvm::StringRef, Binding, 4>;

  /// The names of a kernel, a constant or one call of a helper. It is the current frame while it lives.
  struct Frame {
    Frame(Evaluator &evaluator, const Declaration &declaration);
    Frame(const Frame &) = delete;
    ~Frame();

    Binding *find(llvm::StringRef name);

    Evaluator &evaluator;
    const Declaration &declaration;
    Frame *outer;
    Activation activation;
    int callDepth;
    llvm::SmallVector<Scope, 1> scopes{1};                     ///< One more for each run-time loop or branch.
    llvm::SmallDenseMap<llvm::StringRef, Position, 1> expired; ///< Names whose scope has ended.
    std::optional<Object> result;                              ///< Set by `return`.
  };

  // Kernels.cpp
  /// Leaves out the optional tensors whose bits are set in `absent`.
  void translateVersion(const Declaration &kernel, unsigned absent);
  void declareParameters(Function &function, const Declaration &kernel);
  void declareSizes(Function &function, const Declaration &kernel);
  Value *declareTensor(Function &function, const ParameterDecl &parameter);
  Sym sizeInSignature(const Function &function, const Expr &dimension);
  Object constant(const Declaration &declaration);

  // Statements.cpp
  void run(Block block);
  void run(const Stmt &stmt);
  /// Reports what `action` throws, and gives whether it succeeded.
  bool attempt(llvm::function_ref<void()> action);
  /// Keeps what `stmt` would have bound or written from causing more errors.
  void forget(const Stmt &stmt);
  void assign(const Stmt &stmt);
  void assign(const Expr &target, const Object &value);
  void bind(const Expr &target, const Object &value);
  bool isOutput(const Binding &binding) const;
  void refuseIfOuter(llvm::StringRef name, const Binding *bound);
  void branch(const Stmt &stmt);
  void branchOnAll(llvm::ArrayRef<const Expr *> conditions, Block body);
  void leave(const Stmt &stmt);
  /// Runs `body` in a new scope, building into `region`.
  void runTimeBody(Region &region, bool isLoop, Sym entered, llvm::function_ref<void()> body);

  // Loops.cpp
  struct Bounds {
    Sym start, stop, step;
    llvm::StringRef name;
    /// The program sees the index `origin + stride * i`, where `i` runs from `start` to `stop`.
    Sym origin = 0, stride = 1;
  };
  struct Unrolling {
    uint64_t tripsLeft;
    int64_t decisionsBefore;
  };
  void loop(const Stmt &stmt);
  uint64_t tripCount(const Bounds &bounds);
  Bounds withoutOverflow(const Bounds &bounds);
  void noteDecision() { decisions += !frame->activation.isPrelude; }
  void refuseIfHopeless(int64_t operationsPerTrip);
  void unrolled(const Stmt &stmt, const Bounds &bounds);
  void runTimeLoop(const Stmt &stmt, const Bounds &whole, Sym start, int64_t factor);
  void greedyLoops(const Stmt &stmt, const Bounds &bounds, llvm::ArrayRef<int64_t> factors);
  void runTrip(const Stmt &stmt, const Trip &trip);

  // Expressions.cpp
  /// A buffer that `expr` names is read.
  Object evaluate(const Expr &expr);
  /// A buffer stays a buffer.
  Object evaluateReference(const Expr &expr);
  Object list(const Expr &expr);
  Object unary(const Expr &expr);
  Truth condition(const Expr &expr);
  Object binaryChain(const Expr &expr);
  Object comparisons(const Expr &chain);
  Object comparisons(const Object &left, llvm::ArrayRef<const Expr *> links);
  Truth shortCircuit(Truth left, OpKind kind, llvm::function_ref<Truth()> right);
  Object attribute(const Expr &expr);
  Object subscript(const Expr &expr);
  llvm::SmallVector<Subscript, 4> subscriptsOf(const Expr &expr);
  /// Errors and operations from here on belong to `operation`, at `expr`.
  void focus(const Expr &expr, llvm::StringRef operation = {});
  /// One level further in, until the result is destroyed.
  llvm::SaveAndRestore<int> descend();

  // Names.cpp
  Object lookUp(const Expr &name);
  const Declaration *findConstant(llvm::StringRef name) const;
  const Declaration *findHelper(llvm::StringRef name) const;
  const Builtin *findBuiltin(llvm::StringRef name) const;
  [[noreturn]] void refuseUnknown(const Expr &expr, bool isCalled);
  [[noreturn]] void refuseAttribute(const Expr &attribute, bool isCalled);
  std::string adviseOn(llvm::StringRef name, bool isCalled) const;

  // Calls.cpp
  Object call(const Expr &expr);
  [[noreturn]] void refuseToCall(const Expr &callee);
  Invocation builtinCall(const Builtin &builtin, const Expr &expr);
  Object inlineHelper(const Declaration &helper, const Expr &expr);
  llvm::SmallVector<size_t, 6> match(const Formals &formals, const Expr &call);

  const Unit &unit;
  Program &program;
  Reporter &reporter;
  const Library library;
  Effort effort;
  llvm::StringMap<std::optional<Object>> constants; ///< Empty while being evaluated.
  Emitter *emitter = nullptr;
  Frame *frame = nullptr;
  int depth = 0;
  int64_t failures = 0;
  /// Counts the choices that may go another way on the next trip of an unrolled loop.
  int64_t decisions = 0;
  std::vector<Unrolling> unrollings;
};

} // namespace ptoc::frontend
