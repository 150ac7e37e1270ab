#include "Frontend/Builtins/Builtins.h"

#include "Frontend/Semantics/Shapes.h"
#include "Frontend/Syntax/Suggest.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

[[noreturn]] void refuseSurplus(Emitter &emitter, const Formals &formals, size_t given) {
  if (formals.positionalCount < formals.parameters.size()) {
    const std::string keyword = formals.parameters[formals.positionalCount].name.str();
    std::string corrected = formals.callee.str() + "(";
    for (const Formal &formal : llvm::ArrayRef(formals.parameters).take_front(formals.positionalCount))
      corrected += formal.name.str() + ", ";
    emitter.fail(ErrorCode::BadCall, "'", formals.callee, "' takes ", formals.positionalCount,
                 " arguments by position, but got ", given, "; '", keyword, "' needs its keyword",
                 Fix{"write " + corrected + keyword + "=...)"});
  }
  emitter.fail(ErrorCode::BadCall, "too many arguments for '", formals.callee, "': it takes ",
               formals.positionalCount, ", but got ", given, Fix{"call it as " + formals.text()});
}

size_t findKeyword(Emitter &emitter, const Formals &formals, llvm::StringRef keyword) {
  llvm::SmallVector<llvm::StringRef> names;
  if (!formals.isVariadic)
    for (const Formal &formal : formals.parameters)
      names.push_back(formal.name);
  if (const auto *found = llvm::find(names, keyword); found != names.end())
    return found - names.begin();
  const std::string guess = spellingAdvice(keyword, names);
  emitter.fail(ErrorCode::BadCall, "'", formals.callee, "' has no parameter '", keyword, "'",
               Fix{guess.empty() ? "call it as " + formals.text() : guess});
}

} // namespace

Formals Formals::parse(llvm::StringRef signature) {
  const auto [callee, inside] = signature.drop_back().split('(');
  Formals formals{callee};
  bool needsKeyword = false;
  for (llvm::StringRef rest = inside; !rest.empty(); rest = rest.split(", ").second) {
    llvm::StringRef name = rest.split(", ").first;
    if (name == "*") {
      needsKeyword = true;
      continue;
    }
    formals.isVariadic |= name.consume_front("*");
    const bool isOptional = name.consume_back("=");
    formals.parameters.push_back({name, isOptional});
    formals.positionalCount += !needsKeyword;
  }
  return formals;
}

std::string Formals::text() const {
  std::string text = callee.str() + "(";
  for (auto [i, formal] : llvm::enumerate(parameters))
    text += (i ? ", " : "") + formal.name.str() + (formal.isOptional ? "=" : "");
  return text + (isVariadic ? "...)" : ")");
}

llvm::SmallVector<size_t, 6> matchArguments(Emitter &emitter, const Formals &formals,
                                            llvm::ArrayRef<llvm::StringRef> keywords) {
  const size_t positional = keywords.take_while([](llvm::StringRef name) { return name.empty(); }).size();
  if (positional > formals.positionalCount && !formals.isVariadic)
    refuseSurplus(emitter, formals, positional);
  llvm::SmallVector<size_t, 6> matched;
  llvm::SmallVector<bool> isGiven(formals.parameters.size());
  for (auto [i, keyword] : llvm::enumerate(keywords)) {
    if (i >= positional && keyword.empty())
      emitter.fail(ErrorCode::BadCall, "argument ", i + 1, " of '", formals.callee,
                   "' has no keyword, but follows one that has");
    const size_t slot = i >= positional ? findKeyword(emitter, formals, keyword) : formals.isVariadic ? 0 : i;
    if (std::exchange(isGiven[slot], true) && !formals.isVariadic)
      emitter.fail(ErrorCode::BadCall, "'", keyword, "' is given twice to '", formals.callee, "'",
                   Fix{"call it as " + formals.text()});
    matched.push_back(slot);
  }
  for (auto [formal, given] : llvm::zip(formals.parameters, isGiven))
    if (!given && !formal.isOptional)
      emitter.fail(ErrorCode::BadCall, "'", formals.callee, "' needs the argument '", formal.name, "'",
                   Fix{"call it as " + formals.text()});
  return matched;
}

llvm::StringRef scalarAdvice(const Object &given) {
  if (given.isFloat())
    return "`/` gives a float; divide integers with // or ceil_div";
  if (!given.tensor())
    return {};
  return isFloat(given.tensor()->type.dtype)
             ? "only an integer or bool tensor gives scalars: cast or compare it, then index every axis"
             : "index every axis to get a scalar, as in t[0]";
}

const Formals &Invocation::builtinFormals() const { return builtin.formals; }

const Invocation::Argument &Invocation::find(llvm::StringRef name) const {
  for (auto [formal, argument] : llvm::zip(builtin.formals.parameters, arguments))
    if (formal.name == name)
      return argument;
  compilerBug("'" + builtin.formals.callee.str() + "' has no parameter '" + name.str() + "'");
}

void Invocation::refuse(const Object &given, llvm::StringRef name, llvm::StringRef wanted) {
  const llvm::StringRef advice = wanted.contains("integer") ? scalarAdvice(given) : "";
  const bool isOwnSignature = emitter.operation == builtin.formals.callee;
  emitter.fail(ErrorCode::BadCall, "'", emitter.operation, "' needs ", wanted, " for '", name, "', but got ",
               given.describe(),
               Fix{advice.empty() && isOwnSignature ? "call it as " + builtin.formals.text() : advice.str()});
}

Value *Invocation::tensor(llvm::StringRef name) {
  if (!(*this)[name].tensor())
    refuse(name, "a tensor");
  return emitter.snapshot((*this)[name].tensor());
}

Object Invocation::operand(llvm::StringRef name) {
  const Object &given = (*this)[name];
  if (!given.isScalar() && !given.tensor())
    refuse(name, "a tensor or a scalar");
  return given.tensor() ? emitter.snapshot(given.tensor()) : given;
}

Sym Invocation::integer(const Object &given, llvm::StringRef name) {
  if (!given.integer() || (given.is<Truth>() && given.as<Truth>()->isStatic))
    refuse(given, name, (*this)[name].is<List>() && !given.is<List>() ? "integers" : "an integer");
  return *given.integer();
}

int64_t Invocation::constant(const Object &given, llvm::StringRef name) {
  const Sym value = integer(given, name);
  if (!value.constant())
    emitter.fail(ErrorCode::NotConstant, "'", emitter.operation, "' needs a constant for '", name, "', but ",
                 value, " is known only at run time");
  return *value.constant();
}

bool Invocation::flag(llvm::StringRef name) {
  if (!has(name))
    return false;
  const std::optional<Sym> value = (*this)[name].integer();
  if (value != 0 && value != 1)
    refuse(name, "true or false");
  return value == 1;
}

DType Invocation::dtype(llvm::StringRef name) {
  if (!(*this)[name].is<DType>())
    refuse(name, "an element type such as f32");
  return *(*this)[name].as<DType>();
}

llvm::StringRef Invocation::text(llvm::StringRef name) {
  if (!(*this)[name].is<llvm::StringRef>())
    refuse(name, "a string");
  return *(*this)[name].as<llvm::StringRef>();
}

llvm::ArrayRef<Object> Invocation::list(llvm::StringRef name) {
  const List *given = (*this)[name].as<List>();
  if (!given)
    refuse(name, "a list");
  emitter.step(given->size());
  return given->items();
}

Syms Invocation::integers(llvm::StringRef name) {
  Syms values;
  for (const Object &item : list(name))
    values.push_back(integer(item, name));
  return values;
}

llvm::SmallVector<int64_t> Invocation::constants(llvm::StringRef name) {
  llvm::SmallVector<int64_t> values;
  for (const Object &item : list(name))
    values.push_back(constant(item, name));
  return values;
}

Syms Invocation::perAxis(llvm::StringRef name, const Type &type) {
  Syms values = integers(name);
  if (std::ssize(values) != type.rank())
    emitter.fail(ErrorCode::InvalidValue, "'", name, "' of '", emitter.operation, "' has length ",
                 values.size(), ", but ", type, " has rank ", type.rank(),
                 Fix{"give one entry for each axis"});
  return values;
}

Syms Invocation::shape(llvm::StringRef name) {
  Syms sizes = integers(name);
  if (sizes.empty() || sizes.size() > MaxRank)
    emitter.fail(ErrorCode::InvalidValue, "'", name, "' of '", emitter.operation, "' has length ",
                 sizes.size(), ", but tensors have rank 1 to ", MaxRank);
  const bool isArbitrary = !llvm::all_of(sizes, provablyNonNegative);
  for (Sym &size : sizes)
    size = checkedSize(emitter, size);
  // Sizes that come from tensors fit in memory. Other numbers could make the count of bytes wrap.
  constexpr int64_t MostElements = int64_t{1} << 59;
  if (isArbitrary && product(sizes).range().high > MostElements) {
    Sym count = Sym::ofFloat(1);
    for (Sym size : sizes)
      count = apply(ScalarOp::FloatMul, count, toFloat(size));
    emitter.require(logicalNot(apply(ScalarOp::FloatLess, toFloat(MostElements), count)),
                    ErrorCode::OutOfMemory, "a tensor of shape ", sizes, " cannot fit in memory");
  }
  return sizes;
}

Sym Invocation::narrowToValidShape(const Type &type, Syms &extents) {
  if (!has("valid_shape"))
    return 0;
  const Syms validShape = perAxis("valid_shape", type);
  for (auto [extent, limit] : llvm::zip(extents, validShape))
    extent = min(extent, max(limit, 0));
  return anyEmpty(validShape);
}

std::array<Object, 3> Invocation::bounds() {
  if (!has("start") && !has("stop"))
    emitter.fail(ErrorCode::BadCall, "'", emitter.operation, "' needs the argument 'stop'",
                 Fix{"call it as " + emitter.operation.str() + "([start,] stop[, step])"});
  for (llvm::StringRef name : {"start", "stop", "step"})
    if (has(name) && !(*this)[name].isScalar())
      refuse((*this)[name], has("stop") ? name : "stop", "an integer");
  const bool hasBoth = has("start") && has("stop");
  return {hasBoth ? (*this)["start"] : Sym(0), (*this)[has("stop") ? "stop" : "start"],
          has("step") ? (*this)["step"] : Sym(1)};
}

int Invocation::normalAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' got axis ", axis, ", but for rank ",
                 rank, " it must be from ", -rank, " to ", rank - 1);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Library::Library() {
  for (const auto addGroup :
       {addCreation, addDirectives, addElementwise, addIndexing, addLayout, addMatmul, addPreludeSupport,
        addPrint, addReductions, addReshape, addScalarFunctions, addWindows})
    addGroup(*this);
  addCollectives(*this);
}

void Library::add(llvm::StringRef signature, std::function<Object(Invocation &)> run) {
  const size_t open = signature.find('(');
  add(signature.take_front(open), signature.drop_front(open), std::move(run));
}

void Library::add(llvm::StringRef name, llvm::StringRef parameters, std::function<Object(Invocation &)> run) {
  Builtin &builtin = builtins[name] = {Formals::parse(parameters), std::move(run)};
  builtin.formals.callee = name;
}

const Builtin *Library::find(llvm::StringRef name) const {
  const auto found = builtins.find(name);
  return found == builtins.end() ? nullptr : &found->second;
}

} // namespace ptoc::frontend
