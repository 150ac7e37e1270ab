// What each operator means for each kind of operand.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

List concatenate(Emitter &emitter, const List &head, const List &tail) {
  if (head.size() + tail.size() > MaxOperations)
    emitter.fail(ErrorCode::LimitExceeded, "this list would have more than 1,000,000 items");
  emitter.step(ListItemCost * (tail.size() + (head.growsInPlace(tail) ? 0 : head.size())));
  return head.plus(tail);
}

List repeat(Emitter &emitter, const List &list, int64_t count) {
  List repeated;
  for (int64_t i = 0; i < count && list.size(); ++i)
    repeated = concatenate(emitter, repeated, list);
  return repeated;
}

[[noreturn]] void refuseOperands(Emitter &emitter, const Object &left, const Object &right) {
  emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' cannot take ", left.describe(), " and ",
               right.describe());
}

/// Equality of anything but two tensors.
Truth areEqual(Emitter &emitter, const Object &left, const Object &right) {
  emitter.step();
  if (left.is<None>() || right.is<None>())
    return Truth::of(left.is<None>() == right.is<None>());
  if (left.isScalar() && right.isScalar())
    return *scalarBinary(emitter, OpKind::Eq, left, right).as<Truth>();
  if (left.is<DType>() && right.is<DType>())
    return Truth::of(*left.as<DType>() == *right.as<DType>());
  if (left.is<llvm::StringRef>() && right.is<llvm::StringRef>())
    return Truth::of(*left.as<llvm::StringRef>() == *right.as<llvm::StringRef>());
  if (!left.is<List>() || !right.is<List>())
    refuseOperands(emitter, left, right);
  if (left.as<List>()->size() != right.as<List>()->size())
    return Truth::of(false);
  Truth all = Truth::of(true);
  for (auto [a, b] : llvm::zip(left.as<List>()->items(), right.as<List>()->items())) {
    const Truth one = areEqual(emitter, a, b);
    if (one.isStatic && one.value == 0)
      return one;
    all = {emitter.named(logicalAnd(all.value, one.value)), all.isStatic && one.isStatic};
  }
  return all;
}

Truth negation(Truth truth) { return {logicalNot(truth.value), truth.isStatic}; }

Object applyToOthers(Emitter &emitter, OpKind kind, const Object &left, const Object &right) {
  if (kind == OpKind::Eq || kind == OpKind::Ne) {
    const Truth equal = areEqual(emitter, left, right);
    return kind == OpKind::Eq ? equal : negation(equal);
  }
  if (kind == OpKind::Add && left.is<List>() && right.is<List>())
    return concatenate(emitter, *left.as<List>(), *right.as<List>());
  if (kind == OpKind::Mul && left.is<List>() && right.integer() && right.integer()->constant())
    return repeat(emitter, *left.as<List>(), *right.integer()->constant());
  refuseOperands(emitter, left, right);
}

bool isNumeric(const Object &object) { return object.isScalar() || object.tensor(); }

/// Whether `op` is harmless when its guard is false, once its condition or index has been masked.
bool canRunUnguarded(const Op *op) {
  if (op->kind == OpKind::Element)
    return llvm::all_of(op->operands[0]->type.valid, provablyPositive);
  return op->kind == OpKind::Check || op->kind == OpKind::Read ||
         (op->kind == OpKind::Let && !LetOp(op).divisor());
}

void mask(Op &op, Sym guard) {
  if (op.kind == OpKind::Check)
    op.set(attr::condition(logicalOr(logicalNot(guard), CheckOp(op).condition())));
  if (op.kind == OpKind::Element)
    op.set(attr::index(
        llvm::to_vector(llvm::map_range(ElementOp(op).index(), [&](Sym i) { return i * guard; }))));
}

} // namespace

Object applyBinary(Emitter &emitter, const Operator &op, const Object &left, const Object &right) {
  if (!isNumeric(left) || !isNumeric(right))
    return applyToOthers(emitter, op.kind, left, right);
  if (op.kind == OpKind::Matmul) {
    if (!left.tensor() || !right.tensor())
      refuseOperands(emitter, left, right);
    return matmul(emitter, emitter.snapshot(left.tensor()), emitter.snapshot(right.tensor()));
  }
  const Object &a = op.swapsOperands ? right : left, &b = op.swapsOperands ? left : right;
  if (a.tensor() || b.tensor())
    return elementwise(emitter, op.kind, {a, b});
  return scalarBinary(emitter, op.kind, a, b);
}

Object applyUnary(Emitter &emitter, llvm::StringRef op, const Object &operand) {
  if (op == "not")
    return negation(truthOf(emitter, operand));
  if (!isNumeric(operand))
    emitter.fail(ErrorCode::InvalidType, "'", op, "' cannot take ", operand.describe());
  if (op == "+")
    return operand;
  const OpKind kind = op == "-" ? OpKind::Neg : OpKind::Not;
  return operand.tensor() ? elementwise(emitter, kind, operand) : scalarUnary(emitter, kind, operand);
}

Truth truthOf(Emitter &emitter, const Object &condition) {
  if (const Truth *truth = condition.as<Truth>())
    return *truth;
  if (!condition.isScalar())
    emitter.fail(ErrorCode::InvalidType, "a condition must be a scalar, but this is ", condition.describe(),
                 Fix{condition.tensor() ? "use where, logical_and, logical_or or logical_not on tensors; "
                                          "to branch on one element, index every axis, as in (x > 0.0)[0]"
                                        : "compare it with == or !="});
  return *scalarBinary(emitter, OpKind::Ne, condition, Sym(0)).as<Truth>();
}

Sym onlyIf(Emitter &emitter, Sym guard, llvm::function_ref<Sym()> operand) {
  Region body;
  Sym result;
  {
    // The guard is not taken as known, so that what the operand needs shows as checks.
    const Emitter::Inside inside(emitter, body, false, guard.isConstant() ? guard : 1);
    result = operand();
  }
  const bool isPure = llvm::all_of(body, [](const Op *op) { return op->has(trait::Pure); });
  if (isPure || llvm::all_of(body, canRunUnguarded)) {
    if (!isPure)
      for (Op *op : body)
        mask(*op, guard);
    emitter.splice(body);
    return result;
  }
  // A scalar cannot leave a branch, but a buffer's contents can.
  const Builder builder = emitter.control();
  Value *answer = builder.alloc(DType::I32, {1});
  answer->definer->set(attr::zero(true));
  Region &taken = builder.branch(guard)->body() = std::move(body);
  builder.into(taken).write(builder.into(taken).splat(result, DType::I32, 1), answer, {0}, {1});
  return lessThan(
      0, *builder.binder(OpKind::Element, "holds", {builder.read(answer)}, {attr::index(Syms{0})})->variable);
}

} // namespace ptoc::frontend
