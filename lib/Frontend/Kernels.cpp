// The declarations that evaluation starts from: constants and kernels.
#include "Frontend/Evaluator.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

std::optional<Parameter::Kind> scalarKindOf(const ParameterDecl &parameter) {
  if (parameter.type->is(Expr::Kind::Name) && parameter.type->text == "int")
    return Parameter::Kind::Int;
  if (parameter.type->is(Expr::Kind::Name) && parameter.type->text == "float")
    return Parameter::Kind::Float;
  return std::nullopt;
}

llvm::ArrayRef<const Expr *> dimensionsOf(const ParameterDecl &parameter) {
  return parameter.type->is(Expr::Kind::Subscript) ? parameter.type->parts.drop_front() : std::nullopt;
}

/// Visits the names in `dimension`, other than those that it calls.
void forEachOperandName(const Expr *dimension, llvm::function_ref<void(const Expr &)> visit) {
  const Expr *callee = nullptr;
  forEachExpr(dimension, [&](const Expr &expr) {
    if (expr.is(Expr::Kind::Call))
      callee = expr.parts[0];
    else if (expr.is(Expr::Kind::Name) && &expr != callee)
      visit(expr);
    return !expr.is(Expr::Kind::Attribute);
  });
}

llvm::StringSet<> wholeDimensionsOf(const Declaration &kernel) {
  llvm::StringSet<> names;
  for (const ParameterDecl &parameter : kernel.parameters)
    for (const Expr *dimension : dimensionsOf(parameter))
      if (dimension->is(Expr::Kind::Name))
        names.insert(dimension->text);
  return names;
}

bool isCompileTime(const Object &object, Emitter &emitter) {
  emitter.step();
  if (const List *list = object.as<List>())
    return llvm::all_of(list->items(), [&](const Object &item) { return isCompileTime(item, emitter); });
  return !object.tensor() && (!object.is<Sym>() || object.as<Sym>()->isConstant()) &&
         (!object.is<Truth>() || object.as<Truth>()->isStatic);
}

} // namespace

void Evaluator::evaluateConstants() {
  const std::unique_ptr<Function> scratch = program.newFunction("constants");
  Emitter own(program, *scratch, effort);
  const llvm::SaveAndRestore current(emitter, &own);
  for (const auto &[name, declaration] : unit.globals)
    if (declaration.kind == Declaration::Kind::Const)
      attempt([&] { constant(declaration); });
}

Object Evaluator::constant(const Declaration &declaration) {
  const auto [entry, isNew] = constants.try_emplace(declaration.name);
  std::optional<Object> &value = entry->second;
  if (!isNew && !value)
    emitter->fail(ErrorCode::InvalidValue, "the constant '", declaration.name, "' is defined in terms of itself");
  if (isNew) {
    const bool succeeded = attempt([&] {
      const Frame own(*this, declaration);
      const Object result = evaluate(*declaration.value);
      focus(*declaration.value);
      if (!isCompileTime(result, *emitter))
        emitter->fail(ErrorCode::NotConstant, "a constant is a number, a bool, an element type or a list of those, but this is ",
                      result.describe(), Fix{"make a tensor in a kernel, or in a helper that returns it"});
      value = result;
    });
    if (!succeeded)
      value = Poison{};
  }
  if (value->is<Poison>())
    throw AlreadyReported{};
  return *value;
}

void Evaluator::translateKernel(const Declaration &kernel) {
  Function &function = program.addKernel(kernel.name.str());
  Emitter own(program, function, effort);
  const llvm::SaveAndRestore current(emitter, &own);
  const Frame names(*this, kernel);
  function.location = own.location();
  declareParameters(function, kernel);
  run(kernel.body);
  attempt([&] { own.step(); });
  own.buffers.review(reporter);
}

void Evaluator::declareParameters(Function &function, const Declaration &kernel) {
  Scope &scope = frame->scopes.back();
  // Scalars go first, as a shape may use one that is declared after it.
  const llvm::StringSet<> wholeDimensions = wholeDimensionsOf(kernel);
  for (const ParameterDecl &parameter : kernel.parameters) {
    scope[parameter.name] = {Poison{}, parameter.at};
    const std::optional<Parameter::Kind> kind = scalarKindOf(parameter);
    if (!kind)
      continue;
    frame->activation.at = parameter.at;
    attempt([&] {
      if (!parameter.direction.empty())
        emitter->fail(ErrorCode::InvalidType, "a scalar cannot be '", parameter.direction, "'",
                      Fix{"return a number in a tensor of shape [1]"});
      Facts facts;
      if (kind == Parameter::Kind::Int && wholeDimensions.contains(parameter.name))
        facts.range.low = 0;
      scope[parameter.name].object = function.addScalar(*kind, parameter.name.str(), emitter->location(), facts);
    });
  }
  for (const ParameterDecl &parameter : kernel.parameters)
    declareSizes(function, parameter);
  for (const ParameterDecl &parameter : kernel.parameters)
    if (!scalarKindOf(parameter))
      attempt([&] { declareTensor(function, parameter); });

  // Callers pass arguments in the order that they were written.
  const auto placeOf = [](const Parameter &parameter) {
    return std::tuple(parameter.kind != Parameter::Kind::Size, parameter.location->line, parameter.location->column);
  };
  llvm::stable_sort(function.parameters, [&](const Parameter &a, const Parameter &b) { return placeOf(a) < placeOf(b); });
}

void Evaluator::declareSizes(Function &function, const ParameterDecl &parameter) {
  for (const Expr *dimension : dimensionsOf(parameter))
    forEachOperandName(dimension, [&](const Expr &name) {
      if (findConstant(name.text) || frame->find(name.text) || parseDType(name.text))
        return;
      focus(name);
      const Sym size = function.addScalar(Parameter::Kind::Size, name.text.str(), emitter->location());
      frame->scopes.back()[name.text] = {size, name.at};
    });
}

void Evaluator::declareTensor(Function &function, const ParameterDecl &parameter) {
  const Expr &type = *parameter.type;
  const llvm::ArrayRef<const Expr *> dimensions = dimensionsOf(parameter);
  const Object element = dimensions.empty() ? Object() : evaluate(*type.parts[0]);
  focus(type);
  if (!element.is<DType>())
    emitter->fail(ErrorCode::InvalidType, "the type of '", parameter.name, "' must be a tensor such as f32[N, 64], int or float");
  if (dimensions.size() > MaxRank)
    emitter->fail(ErrorCode::InvalidValue, "'", parameter.name, "' has rank ", dimensions.size(),
                  ", but tensors have rank 1 to ", MaxRank);
  Syms shape;
  for (const Expr *dimension : dimensions)
    shape.push_back(sizeInSignature(function, *dimension));
  frame->activation.at = parameter.at;
  Type whole = Type::whole(*element.as<DType>(), shape);
  emitter->requireAddressable(whole);

  using Kind = Parameter::Kind;
  const Kind kind = parameter.direction.empty() ? Kind::In : parameter.direction == "out" ? Kind::Out : Kind::InOut;
  Value *buffer = function.addBuffer(kind, parameter.name.str(), std::move(whole), emitter->location());
  emitter->buffers.declare(buffer, {kind, parameter.name.str(), emitter->location()});
  frame->find(parameter.name)->object = buffer;
}

Sym Evaluator::sizeInSignature(const Function &function, const Expr &dimension) {
  const Object size = evaluate(dimension);
  focus(dimension);
  if (!size.is<Sym>() || size.isFloat())
    emitter->fail(ErrorCode::InvalidType, "a dimension must be an integer, but this is ", size.describe(), Fix{scalarAdvice(size)});
  const Sym value = *size.integer();
  if (provablyPositive(-value))
    emitter->fail(ErrorCode::InvalidValue, "a dimension cannot be negative, but this is ", value,
                  Fix{"for a size that is known only at launch, use a new name, as in f32[N, 64]"});
  forEachVariable(value, [&](Sym variable) {
    if (llvm::none_of(function.parameters, [&](const Parameter &parameter) { return parameter.scalar == variable; }))
      emitter->fail(ErrorCode::NotConstant, "a dimension must be a short expression over constants, dynamic sizes and int parameters");
  });
  return value;
}

} // namespace ptoc::frontend
