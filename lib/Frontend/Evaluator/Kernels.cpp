// The declarations that evaluation starts from: constants and kernels.
#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Semantics/Divergence.h"
#include "Support/KernelVersions.h"
#include "Support/Ranks.h"
#include "Support/SizeLimit.h"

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

/// Whether `name` is the last size of a parameter that names a four-bit type. A launch refuses an odd one.
bool countsPackedRow(const Declaration &kernel, llvm::StringRef name,
                     llvm::function_ref<bool(llvm::StringRef)> isHidden) {
  return llvm::any_of(kernel.parameters, [&](const ParameterDecl &parameter) {
    const llvm::ArrayRef<const Expr *> dimensions = dimensionsOf(parameter);
    if (dimensions.empty() || !dimensions.back()->is(Expr::Kind::Name) || dimensions.back()->text != name)
      return false;
    const Expr &type = *parameter.type->parts[0];
    const std::optional<DType> dtype = type.is(Expr::Kind::Name) ? parseDType(type.text) : std::nullopt;
    return dtype && isPacked(*dtype) && !isHidden(type.text);
  });
}

Sym declareScalar(Emitter &emitter, Function &function, const ParameterDecl &parameter, bool isDimension) {
  if (!parameter.direction.empty())
    emitter.fail(ErrorCode::InvalidType, "a scalar cannot be '", parameter.direction, "'",
                 Fix{"return a number in a tensor of shape [1]"});
  // A launch refuses a negative dimension.
  const Facts facts = isDimension ? Facts{.range = {.low = 0}, .limits = {.high = LargestSize}} : Facts{};
  return function.addScalar(*scalarKindOf(parameter), parameter.name.str(), emitter.location(), facts);
}

/// Dynamic sizes first, then the order of the source; but an int moves up to the first shape that uses it.
void orderAsWritten(std::vector<Parameter> &parameters, llvm::function_ref<Position(llvm::StringRef)> find) {
  const auto placeOf = [&](const Parameter &parameter) {
    const Position at = isWorldName(parameter.name) ? Position{} : find(parameter.name);
    return std::tuple(parameter.kind != Parameter::Kind::Size, at.line, at.column);
  };
  llvm::stable_sort(parameters,
                    [&](const Parameter &a, const Parameter &b) { return placeOf(a) < placeOf(b); });
  llvm::DenseMap<const SymNode *, const Parameter *> unplaced;
  for (const Parameter &parameter : parameters)
    if (!parameter.buffer)
      unplaced[parameter.scalar.identity()] = &parameter;
  std::vector<Parameter> ordered;
  const auto place = [&](Sym scalar) {
    if (const Parameter *parameter = std::exchange(unplaced[scalar.identity()], nullptr))
      ordered.push_back(*parameter);
  };
  for (const Parameter &parameter : parameters) {
    if (!parameter.buffer) {
      place(parameter.scalar);
      continue;
    }
    for (Sym size : parameter.buffer->type.shape)
      forEachVariable(size, place);
    ordered.push_back(parameter);
  }
  parameters = std::move(ordered);
}

/// A launch refuses a dimension that overflows at any step.
Sym withoutWrapping(Sym dimension) {
  return substitute(dimension, [](Sym atom) {
    return atom.isWrapped() ? std::optional(withoutWrapping(atom.lhs())) : std::nullopt;
  });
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
    emitter->fail(ErrorCode::InvalidValue, "the constant '", declaration.name,
                  "' is defined in terms of itself");
  if (isNew) {
    const bool succeeded = attempt([&] {
      const Frame own(*this, declaration);
      const Object result = evaluate(*declaration.value);
      focus(*declaration.value);
      if (!isCompileTime(result, *emitter))
        emitter->fail(ErrorCode::NotConstant,
                      "a constant is a number, a bool, an element type or a list of those, but this is ",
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
  int optional = 0;
  for (const ParameterDecl &parameter : kernel.parameters)
    if (parameter.byDefault && ++optional > MostOptionalTensors)
      return reporter.report(
          kernel.file->diagnose(parameter.at, ErrorCode::LimitExceeded,
                                "a kernel can have at most " + std::to_string(MostOptionalTensors) +
                                    " optional tensors, as each doubles its code",
                                "write a kernel for each case that is used, around one helper"));
  // What is wrong with every tensor given is most likely wrong in all versions.
  const int64_t failuresBefore = failures;
  for (unsigned absent = 0; absent < 1U << optional && failures == failuresBefore; ++absent)
    translateVersion(kernel, absent);
}

void Evaluator::translateVersion(const Declaration &declared, unsigned absent) {
  std::string name = declared.name.str() + std::string(absent ? WithoutMarker : "");
  std::vector<ParameterDecl> given, leftOut;
  for (const ParameterDecl &parameter : declared.parameters) {
    const bool isAbsent = parameter.byDefault && std::exchange(absent, absent >> 1) & 1;
    (isAbsent ? leftOut : given).push_back(parameter);
    name += isAbsent ? "." + parameter.name.str() : "";
  }
  Declaration kernel = declared;
  kernel.parameters = given;

  Function &function = program.addKernel(name);
  Emitter own(program, function, effort);
  const llvm::SaveAndRestore current(emitter, &own);
  const Frame names(*this, kernel);
  function.location = own.location();
  declareParameters(function, kernel);
  for (const ParameterDecl &parameter : leftOut)
    frame->scopes.back()[parameter.name] = {None{}, parameter.at};
  run(kernel.body);
  attempt([&] { own.step(); });
  own.buffers.review(reporter);
  reviewCollectives(function, reporter);
}

void Evaluator::declareParameters(Function &function, const Declaration &kernel) {
  const auto declare = [&](const ParameterDecl &parameter, llvm::function_ref<Object()> make) {
    frame->activation.at = parameter.at;
    Object declared = Poison{};
    attempt([&] { declared = make(); });
    frame->scopes.back()[parameter.name] = {declared, parameter.at};
  };
  // Scalars go first, as a shape may use one that is declared after it.
  const llvm::StringSet<> wholeDimensions = wholeDimensionsOf(kernel);
  for (const ParameterDecl &parameter : kernel.parameters)
    if (scalarKindOf(parameter))
      declare(parameter, [&] {
        return declareScalar(*emitter, function, parameter, wholeDimensions.contains(parameter.name));
      });
  declareSizes(function, kernel);
  for (const ParameterDecl &parameter : kernel.parameters)
    if (!scalarKindOf(parameter))
      declare(parameter, [&] { return declareTensor(function, parameter); });
  orderAsWritten(function.parameters, [&](llvm::StringRef name) { return frame->find(name)->at; });
}

void Evaluator::declareSizes(Function &function, const Declaration &kernel) {
  llvm::StringSet<> taken;
  for (const ParameterDecl &parameter : kernel.parameters)
    taken.insert(parameter.name);
  const auto isConstant = [&](llvm::StringRef name) { return findConstant(name) != nullptr; };
  for (const ParameterDecl &parameter : kernel.parameters)
    for (const Expr *dimension : dimensionsOf(parameter))
      forEachOperandName(dimension, [&](const Expr &name) {
        // Such names as `i4` suit a size as well as a type.
        const std::optional<DType> dtype = parseDType(name.text);
        if (findConstant(name.text) || (dtype && !isCoded(*dtype)) || !taken.insert(name.text).second)
          return;
        focus(name);
        const Sym size =
            function.addScalar(Parameter::Kind::Size, name.text.str(), emitter->location(),
                               {.divisor = countsPackedRow(kernel, name.text, isConstant) ? 2 : 1});
        frame->scopes.back()[name.text] = {size, name.at};
      });
}

Value *Evaluator::declareTensor(Function &function, const ParameterDecl &parameter) {
  const Expr &type = *parameter.type;
  const llvm::ArrayRef<const Expr *> dimensions = dimensionsOf(parameter);
  const Object element = dimensions.empty() ? Object() : evaluate(*type.parts[0]);
  focus(type);
  if (!element.is<DType>())
    emitter->fail(
        ErrorCode::InvalidType, "the type of '", parameter.name,
        "' must be a tensor such as f32[N, 64], int or float",
        Fix{parseDType(type.text) ? "a scalar parameter is an int (64 bits) or a float (32 bits)" : ""});
  if (dimensions.size() > MaxRank)
    emitter->fail(ErrorCode::InvalidValue, "'", parameter.name, "' has rank ", dimensions.size(),
                  ", but tensors have rank 1 to ", MaxRank);
  Syms shape;
  for (const Expr *dimension : dimensions)
    shape.push_back(sizeInSignature(function, *dimension));
  frame->activation.at = parameter.at;
  Type whole = Type::whole(*element.as<DType>(), shape);
  if (isPacked(whole.dtype) && floorMod(shape.back(), 2) == 1)
    emitter->fail(ErrorCode::InvalidValue, "the last size of '", parameter.name, "' is ", shape.back(),
                  ", but must be even, as two ", whole.dtype, " share a byte");
  emitter->requireAddressable(whole);
  emitter->noteParameterShape(shape);

  using Kind = Parameter::Kind;
  const Kind kind = parameter.direction.empty()    ? Kind::In
                    : parameter.direction == "out" ? Kind::Out
                                                   : Kind::InOut;
  Value *buffer = function.addBuffer(kind, parameter.name.str(), std::move(whole), emitter->location());
  emitter->buffers.declare(buffer, {kind, parameter.name.str(), emitter->location()});
  return buffer;
}

Sym Evaluator::sizeInSignature(const Function &function, const Expr &dimension) {
  const Object size = evaluate(dimension);
  focus(dimension);
  if (!size.is<Sym>() || size.isFloat())
    emitter->fail(ErrorCode::InvalidType, "a dimension must be an integer, but this is ", size.describe(),
                  Fix{scalarAdvice(size)});
  const Sym value = withoutWrapping(*size.integer());
  if (provablyLess(value, 0))
    emitter->fail(ErrorCode::InvalidValue, "a dimension cannot be negative, but this is ", value,
                  Fix{"for a size that is known only at launch, use a new name, as in f32[N, 64]"});
  forEachVariable(value, [&](Sym variable) {
    // Only an operation binds a variable that is no parameter.
    if (llvm::any_of(function.body, [&](const Op *op) { return op->variable == variable; }))
      emitter->fail(
          ErrorCode::NotConstant,
          "a dimension must be a short expression over constants, dynamic sizes and int parameters");
  });
  return value;
}

} // namespace ptoc::frontend
