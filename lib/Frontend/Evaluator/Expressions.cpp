#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {

void Evaluator::focus(const Expr &expr, llvm::StringRef operation) {
  frame->activation.at = expr.at;
  if (!frame->activation.isPrelude)
    emitter->operation = operation;
}

llvm::SaveAndRestore<int> Evaluator::descend() {
  if (depth >= MaxEvaluationDepth)
    emitter->fail(ErrorCode::LimitExceeded, "after inlining, nesting is more than ", MaxNesting, " deep");
  return {depth, depth + 1};
}

Object Evaluator::evaluate(const Expr &expr) {
  Object object = evaluateReference(expr);
  // Only a call can give a buffer that has no name yet.
  if (!object.buffer() || expr.is(Expr::Kind::Call))
    return object;
  frame->activation.at = expr.at;
  return emitter->snapshot(object.buffer());
}

Object Evaluator::evaluateReference(const Expr &expr) {
  using enum Expr::Kind;
  frame->activation.at = expr.at;
  emitter->step();
  const auto deeper = descend();
  switch (expr.kind) {
  case Integer: return Sym(expr.integer);
  case Float: return expr.real;
  case Bool: return Truth::of(expr.integer);
  case None: return {};
  case String: return expr.text;
  case Name: return lookUp(expr);
  case List: return list(expr);
  case Unary: return unary(expr);
  case Binary: return binaryChain(expr);
  case Chain: return comparisons(expr);
  case Attribute: return attribute(expr);
  case Call: return call(expr);
  case Subscript: return subscript(expr);
  default:
    emitter->fail(ErrorCode::BadSyntax, "expected a value, but found a slice",
                  Fix{"for a size that is known only at launch, use a new name, as in f32[N, 64]"});
  }
}

Object Evaluator::list(const Expr &expr) {
  std::vector<Object> items;
  for (const Expr *item : expr.parts)
    items.push_back(evaluate(*item));
  return emitter->list(std::move(items));
}

Object Evaluator::unary(const Expr &expr) {
  const Object operand = evaluate(*expr.parts[0]);
  focus(expr, expr.text);
  return applyUnary(*emitter, expr.text, operand);
}

Truth Evaluator::condition(const Expr &expr) {
  const Object value = evaluate(expr);
  focus(expr);
  return truthOf(*emitter, value);
}

Truth Evaluator::shortCircuit(Truth left, OpKind kind, llvm::function_ref<Truth()> right) {
  const bool isAnd = kind == OpKind::And;
  const Sym goesOn = isAnd ? left.value : logicalNot(left.value);
  if (left.isStatic) {
    noteDecision();
    return goesOn == 1 ? right() : left;
  }
  const Sym other = onlyIf(*emitter, goesOn, [&] { return right().value; });
  return {emitter->named(isAnd ? logicalAnd(left.value, other) : logicalOr(left.value, other)), false};
}

Object Evaluator::binaryChain(const Expr &expr) {
  llvm::SmallVector<const Expr *> spine{&expr};
  while (spine.back()->parts[0]->is(Expr::Kind::Binary))
    spine.push_back(spine.back()->parts[0]);
  Object left = evaluate(*spine.back()->parts[0]);
  for (const Expr *node : llvm::reverse(spine)) {
    const Expr &operand = *node->parts[1];
    if (node->op->shortCircuits()) {
      focus(*node);
      left = shortCircuit(truthOf(*emitter, left), node->op->kind, [&] { return condition(operand); });
      continue;
    }
    const Object right = evaluate(operand);
    focus(*node, node->op->symbol);
    left = applyBinary(*emitter, *node->op, left, right);
  }
  return left;
}

Object Evaluator::comparisons(const Expr &chain) {
  // Asking whether an optional buffer was given does not read it.
  const bool asksForNone = chain.parts[1]->parts[0]->is(Expr::Kind::None);
  const Expr &first = *chain.parts[0];
  return comparisons(asksForNone ? evaluateReference(first) : evaluate(first), chain.parts.drop_front());
}

Object Evaluator::comparisons(const Object &left, llvm::ArrayRef<const Expr *> links) {
  const auto deeper = descend();
  const Expr &link = *links.front();
  const Object right = evaluate(*link.parts[0]);
  focus(link, link.op->symbol);
  Object result = applyBinary(*emitter, *link.op, left, right);
  if (links.size() == 1)
    return result;
  if (result.tensor())
    emitter->fail(ErrorCode::InvalidType, "comparisons of tensors cannot be chained",
                  Fix{"write (a < b) & (b < c)"});
  return shortCircuit(truthOf(*emitter, result), OpKind::And,
                      [&] { return truthOf(*emitter, comparisons(right, links.drop_front())); });
}

Object Evaluator::attribute(const Expr &expr) {
  const llvm::StringRef name = expr.text;
  if (name != "shape" && name != "valid_shape" && name != "dtype")
    refuseAttribute(expr, false);
  const Object base = evaluateReference(*expr.parts[0]);
  focus(expr);
  if (!base.tensor())
    emitter->fail(ErrorCode::InvalidType, "only a tensor has '", name, "', but this is ", base.describe());
  const Type &type = base.tensor()->type;
  if (name == "dtype")
    return type.dtype;
  return emitter->list(name == "shape" ? type.shape : type.valid);
}

llvm::SmallVector<Subscript, 4> Evaluator::subscriptsOf(const Expr &expr) {
  const auto bound = [&](const Expr *given) {
    return given ? Subscript::Bound{evaluate(*given), isNegation(*given)} : Subscript::Bound();
  };
  llvm::SmallVector<Subscript, 4> subscripts;
  for (const Expr *item : expr.parts.drop_front()) {
    if (item->is(Expr::Kind::Ellipsis))
      subscripts.push_back({Subscript::Kind::Ellipsis});
    else if (item->is(Expr::Kind::Slice))
      subscripts.push_back({Subscript::Kind::Slice, bound(item->parts[0]), bound(item->parts[1]),
                            bound(item->parts[2]).value});
    else
      subscripts.push_back({Subscript::Kind::Index, bound(item)});
  }
  return subscripts;
}

Object Evaluator::subscript(const Expr &expr) {
  const Object base = evaluate(*expr.parts[0]);
  const auto subscripts = subscriptsOf(expr);
  focus(expr, "[]");
  return readSubscript(*emitter, base, subscripts);
}

} // namespace ptoc::frontend
