#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace ptoc::frontend {
namespace {

llvm::SmallVector<int64_t> factorsOf(Invocation &header) {
  llvm::SmallVector<int64_t> factors;
  if (header.has("unroll_list"))
    factors = header.constants("unroll_list");
  for (int64_t factor : factors)
    if (factor < 1 || factor > INT32_MAX)
      header.emitter.fail(ErrorCode::InvalidValue, "the factors in 'unroll_list' must be from 1 to ",
                          INT32_MAX, ", but one is ", factor);
  factors.push_back(1);
  llvm::sort(factors, std::greater());
  factors.erase(llvm::unique(factors), factors.end());
  return factors;
}

std::optional<Range> endsOf(Sym start, Sym stop, Sym step) {
  if (!start.isConstant() || !stop.isConstant() || !step.isConstant() || start.constant() >= stop.constant())
    return std::nullopt;
  const __int128 span = static_cast<__int128>(stop.constantWord()) - 1 - start.constantWord();
  return Range{start.constantWord(),
               stop.constantWord() - 1 - static_cast<int64_t>(span % step.constantWord())};
}

/// Whether no arithmetic on these bounds can overflow, in a run that ends.
bool areTame(Sym start, Sym stop, Sym step) {
  constexpr int64_t Roomy = INT64_MAX / 4;
  const auto isModest = [](Sym bound) { return bound.limits().low > -Roomy && bound.limits().high < Roomy; };
  if (!isModest(start) || (start != 0 && stop.limits().low <= -Roomy))
    return false;
  return step.limits().high < Roomy / MostTrips || (stop.limits().high < Roomy && step.limits().high < Roomy);
}

/// Exact for all 64-bit bounds and any positive step.
Sym exactTripCount(Sym start, Sym stop, Sym step) {
  const Sym last = wrapped(stop - 1);
  const Sym count =
      floorDiv(last, step) - floorDiv(start, step) + lessOrEqual(floorMod(start, step), floorMod(last, step));
  return max(wrapped(lessThan(start, stop) * unwrapped(count)), 0);
}

Sym integerBound(Invocation &header, const Object &bound, llvm::StringRef name) {
  if (!bound.integer())
    header.refuse(bound, name, "an integer");
  return *bound.integer();
}

} // namespace

void Evaluator::loop(const Stmt &stmt) {
  const Expr &source = *stmt.value;
  const llvm::StringRef kind =
      source.is(Expr::Kind::Call) && source.parts[0]->is(Expr::Kind::Name) ? source.parts[0]->text : "";
  focus(source);
  if (source.is(Expr::Kind::Call) && source.parts[0]->is(Expr::Kind::Attribute))
    refuseAttribute(*source.parts[0], true);
  if (kind != "loop" && kind != "loop_unroll" && kind != "range")
    emitter->fail(
        ErrorCode::BadCall, "'for' needs loop(...), loop_unroll(...) or range(...)",
        Fix{"walk a list with `for i in range(len(items))`, and a tensor with `for i in loop(x.shape[0])`"});
  if (stmt.targets.size() != (kind == "loop_unroll" ? 2 : 1))
    emitter->fail(ErrorCode::BadCall, "'", kind, "' binds ", kind == "loop_unroll" ? "two names" : "one name",
                  ", but got ", stmt.targets.size(),
                  Fix{"write `for i in loop(n)`, or `for i, count in loop_unroll(n, unroll_list=[4, 2])`"});

  Invocation header = builtinCall(*library.find(kind), source);
  const auto [start, stop, step] = header.bounds();
  const Bounds bounds{integerBound(header, start, "start"), integerBound(header, stop, "stop"),
                      integerBound(header, step, "step"), header.has("name") ? header.text("name") : ""};
  const llvm::SmallVector<int64_t> factors = factorsOf(header);
  header.flag("parallel");
  if (header.has("idx_name"))
    header.text("idx_name");
  if (header.flag("submit_before_loop"))
    emitter->control().op(OpKind::EndBatch, {});
  if (kind == "range")
    return unrolled(stmt, bounds);
  if (kind == "loop_unroll" && bounds.step != 1)
    emitter->fail(ErrorCode::BadCall, "'loop_unroll' takes no step, but got ", bounds.step,
                  Fix{"count whole tiles, and multiply the index"});
  if (kind == "loop_unroll")
    return greedyLoops(stmt, withoutOverflow(bounds), factors);
  emitter->require(lessThan(0, bounds.step), ErrorCode::InvalidValue,
                   "the step of a loop must be positive, but is ", bounds.step,
                   Fix{"to count down, loop upwards and use n - 1 - i"});
  const Bounds safe = withoutOverflow(bounds);
  runTimeLoop(stmt, safe, safe.start, 1);
}

// Later stages count trips and add steps freely. A loop for which that might overflow counts from 0 instead.
Evaluator::Bounds Evaluator::withoutOverflow(const Bounds &bounds) {
  if (areTame(bounds.start, bounds.stop, bounds.step))
    return bounds;
  const Sym count = emitter->named(exactTripCount(bounds.start, bounds.stop, bounds.step));
  return {0, count, 1, bounds.name, bounds.start, bounds.step};
}

void Evaluator::runTrip(const Stmt &stmt, const Trip &trip) {
  emitter->trips.push_back(trip);
  const auto pop = llvm::make_scope_exit([&] { emitter->trips.pop_back(); });
  Object index = trip.index;
  index.loop = trip.id;
  frame->scopes.back()[trip.name] = {index, stmt.targets[0]->at};
  run(stmt.body);
}

uint64_t Evaluator::tripCount(const Bounds &bounds) {
  for (Sym bound : {bounds.start, bounds.stop, bounds.step})
    if (!bound.constant())
      emitter->fail(ErrorCode::NotConstant, "'range' is unrolled, so it needs constants, but ", bound,
                    " is known only at run time", Fix{"use `loop` in place of `range`"});
  const __int128 span = static_cast<__int128>(*bounds.stop.constant()) - *bounds.start.constant();
  const int64_t step = *bounds.step.constant();
  if (step == 0)
    emitter->fail(ErrorCode::InvalidValue, "the step of 'range' is 0");
  return std::max<__int128>((span + step - (step > 0 ? 1 : -1)) / step, 0);
}

// Trips that make no choices differ only by what folds, so a program that is far too large can be refused
// before it fills memory.
void Evaluator::refuseIfHopeless(int64_t operationsPerTrip) {
  auto expected = static_cast<double>(operationsPerTrip);
  for (const Unrolling &loop : unrollings)
    if (loop.decisionsBefore == decisions)
      expected *= static_cast<double>(loop.tripsLeft);
  if (expected > 2 * MaxOperations)
    emitter->refuseSize();
}

void Evaluator::unrolled(const Stmt &stmt, const Bounds &bounds) {
  const uint64_t count = tripCount(bounds);
  if (count > MaxOperations)
    emitter->refuseSize();
  forEachExpr(stmt.value, [&](const Expr &expr) {
    if (expr.is(Expr::Kind::Name) && frame->find(expr.text))
      noteDecision();
    return true;
  });
  // The index outlives the loop, unless it hides an output or the index of an enclosing loop.
  const llvm::StringRef name = stmt.targets[0]->text;
  std::optional<Binding> hidden;
  if (const Binding *bound = frame->find(name);
      bound && (isOutput(*bound) || llvm::any_of(emitter->trips, [&](const Trip &trip) {
                  return trip.id == bound->object.loop;
                })))
    hidden = *bound;

  const uint32_t id = emitter->newId();
  const int64_t failuresBefore = failures;
  unrollings.push_back({count, decisions});
  const auto pop = llvm::make_scope_exit([&] { unrollings.pop_back(); });
  for (uint64_t i = 0; i < count && !frame->result; ++i) {
    unrollings.back().tripsLeft = count - i;
    const int64_t operationsBefore = emitter->operationCount();
    runTrip(stmt, {id, name, bounds.start + bounds.step * i, Truth::of(i == 0), Truth::of(i + 1 == count)});
    if (failures != failuresBefore && i + 1 < count)
      throw AlreadyReported{};
    focus(*stmt.value);
    emitter->step();
    if (i >= 2)
      refuseIfHopeless(emitter->operationCount() - operationsBefore);
  }
  if (hidden)
    frame->scopes.back()[name] = *hidden;
}

void Evaluator::runTimeLoop(const Stmt &stmt, const Bounds &whole, Sym start, int64_t factor) {
  const llvm::StringRef name = stmt.targets[0]->text;
  // A step that is never positive has failed its check, but the loop must still be well formed.
  const Sym step = provablyLessOrEqual(whole.step, 0) ? 1 : whole.step * factor;
  Sym stop = whole.stop - (factor - 1);
  if (factor > 1 && !provablyFits(stop))
    stop = max(whole.stop, whole.start) - (factor - 1);
  focus(*stmt.value);
  Op *op = emitter->control().loop(name, start, stop, step);
  if (!whole.name.empty())
    op->set(attr::name(whole.name));
  const Sym index = *op->variable;
  const Sym seen = wrapped(whole.origin + emitter->wrappedProduct(whole.stride, index));
  runTimeBody(op->body(), true, lessThan(start, stop), [&] {
    if (stmt.targets.size() > 1)
      frame->scopes.back()[stmt.targets[1]->text] = {Sym(factor), stmt.targets[1]->at};
    runTrip(stmt, {emitter->newId(),
                   name,
                   seen,
                   {equalTo(index, whole.start), false},
                   {lessOrEqual(whole.stop - index, step), false},
                   seen == index ? endsOf(start, stop, step) : std::nullopt});
  });
}

void Evaluator::greedyLoops(const Stmt &stmt, const Bounds &bounds, llvm::ArrayRef<int64_t> factors) {
  Sym start = bounds.start, left = max(bounds.stop - bounds.start, 0);
  const int64_t failuresBefore = failures;
  bool hasCopy = false;
  // Which copies a bounded range needs may depend on the factors of enclosing loops.
  if (left.range().high != INT64_MAX)
    noteDecision();
  unrollings.push_back({factors.size(), decisions});
  const auto pop = llvm::make_scope_exit([&] { unrollings.pop_back(); });
  for (auto [i, factor] : llvm::enumerate(factors)) {
    unrollings.back().tripsLeft = factors.size() - i;
    const int64_t operationsBefore = emitter->operationCount();
    // A copy that can never run may not even be legal, but some copy must be checked.
    if (!provablyPositive(factor - left) || (factor == 1 && !hasCopy)) {
      runTimeLoop(stmt, bounds, start, factor);
      hasCopy = true;
    }
    if (failures != failuresBefore)
      throw AlreadyReported{};
    focus(*stmt.value);
    refuseIfHopeless(emitter->operationCount() - operationsBefore);
    start = emitter->named(start + floorDiv(left, factor) * factor);
    left = emitter->named(floorMod(left, factor));
  }
}

} // namespace ptoc::frontend
