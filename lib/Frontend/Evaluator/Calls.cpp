#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

const Expr &valueOf(const Expr *argument) {
  return argument->is(Expr::Kind::Keyword) ? *argument->parts[0] : *argument;
}

Formals formalsOf(const Declaration &helper) {
  Formals formals{.callee = helper.name, .positionalCount = helper.parameters.size()};
  for (const ParameterDecl &parameter : helper.parameters)
    formals.parameters.push_back({parameter.name, parameter.byDefault != nullptr});
  return formals;
}

} // namespace

Object Evaluator::call(const Expr &expr) {
  const Expr &callee = *expr.parts[0];
  if (callee.is(Expr::Kind::Attribute))
    refuseAttribute(callee, true);
  if (!callee.is(Expr::Kind::Name) || frame->find(callee.text) || findConstant(callee.text))
    refuseToCall(callee);
  if (const Declaration *helper = findHelper(callee.text))
    return inlineHelper(*helper, expr);
  const Builtin *builtin = findBuiltin(callee.text);
  if (!builtin && parseDType(callee.text))
    refuseToCall(callee);
  if (!builtin)
    refuseUnknown(callee, true);
  Invocation bound = builtinCall(*builtin, expr);
  return builtin->run(bound);
}

void Evaluator::refuseToCall(const Expr &callee) {
  const Object object = evaluateReference(callee);
  focus(callee);
  const bool hides = findHelper(callee.text) || findBuiltin(callee.text);
  emitter->fail(ErrorCode::BadCall, callee.is(Expr::Kind::Name) ? "'" + callee.text.str() + "'" : "this",
                " is ", object.describe(), ", which cannot be called",
                Fix{hides                ? "it hides the operation of that name: rename it"
                    : object.is<DType>() ? "convert a tensor with cast(x, dtype)"
                                         : ""});
}

llvm::SmallVector<size_t, 6> Evaluator::match(const Formals &formals, const Expr &call) {
  llvm::SmallVector<llvm::StringRef, 6> keywords;
  for (const Expr *argument : call.parts.drop_front())
    keywords.push_back(argument->is(Expr::Kind::Keyword) ? argument->text : "");
  focus(call, formals.callee);
  return matchArguments(*emitter, formals, keywords);
}

Invocation Evaluator::builtinCall(const Builtin &builtin, const Expr &expr) {
  const Formals &formals = builtin.formals;
  Invocation bound(*emitter, builtin);
  std::vector<Object> gathered;
  for (auto [slot, argument] : llvm::zip(match(formals, expr), expr.parts.drop_front())) {
    const Expr &given = valueOf(argument);
    if (formals.isVariadic)
      gathered.push_back(evaluate(given));
    else
      bound.arguments[slot] = {formals.parameters[slot].name == "buf" ? evaluateReference(given)
                                                                      : evaluate(given),
                               given.is(Expr::Kind::Name) ? given.text : ""};
  }
  focus(expr, formals.callee);
  if (formals.isVariadic)
    bound.arguments[0] = {emitter->list(std::move(gathered))};
  return bound;
}

Object Evaluator::inlineHelper(const Declaration &helper, const Expr &expr) {
  // Composites take values but for `buf`, as the operations that they stand among do.
  const auto takesReference = [&](size_t slot) {
    return !unit.isPrelude(helper.file) || helper.parameters[slot].name == "buf";
  };
  std::vector<std::optional<Object>> arguments(helper.parameters.size());
  for (auto [slot, argument] : llvm::zip(match(formalsOf(helper), expr), expr.parts.drop_front()))
    arguments[slot] =
        takesReference(slot) ? evaluateReference(valueOf(argument)) : evaluate(valueOf(argument));
  focus(expr, helper.name);
  for (const Frame *active = frame; active; active = active->outer)
    if (&active->declaration == &helper)
      emitter->fail(ErrorCode::BadCall, "'", helper.name,
                    "' calls itself, but helpers are inlined and cannot recurse",
                    Fix{"repeat with `range` or `loop`"});
  emitter->step(CallCost + frame->callDepth / 16);

  const auto own = std::make_unique<Frame>(*this, helper);
  for (auto [parameter, argument] : llvm::zip(helper.parameters, arguments)) {
    const Object value = argument ? *argument : evaluate(*parameter.byDefault);
    own->scopes.back()[parameter.name] = {value, parameter.at};
  }
  run(helper.body);
  if (own->result && own->result->is<Poison>())
    throw AlreadyReported{};
  return own->result.value_or(Object());
}

} // namespace ptoc::frontend
