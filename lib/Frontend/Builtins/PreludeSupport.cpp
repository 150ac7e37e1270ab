// What only the prelude can call: checks of its arguments, worded as those of the built-in operations are.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace ptoc::frontend {
namespace {

bool isIntegerScalar(const Object &x) { return x.is<Sym>() && !x.isFloat(); }

bool isListOf(const Object &x, llvm::function_ref<bool(const Object &)> test) {
  return x.is<List>() && llvm::all_of(x.as<List>()->items(), test);
}

bool isConstantInteger(const Object &x) { return isIntegerScalar(x) && x.constantNumber(); }

bool holds(const Object &x, bool (*test)(DType)) { return x.tensor() && test(x.tensor()->type.dtype); }

bool isNumber(DType dtype) { return dtype != DType::Bool; }

bool isMicroscaled(DType dtype) {
  return llvm::is_contained({DType::F8E4M3, DType::F8E5M2, DType::F4E2M1}, dtype);
}

/// The prelude names a kind of argument by the words of its message.
struct ArgumentKind {
  llvm::StringLiteral words;
  bool (*includes)(const Object &);
};

constexpr ArgumentKind ArgumentKinds[] = {
    {"a tensor", [](const Object &x) { return x.tensor() != nullptr; }},
    {"a float tensor", [](const Object &x) { return holds(x, isFloat); }},
    {"an integer tensor", [](const Object &x) { return holds(x, isInteger); }},
    {"an integer or float tensor", [](const Object &x) { return holds(x, isNumber); }},
    {"a tensor of f8e4m3, f8e5m2 or f4e2m1", [](const Object &x) { return holds(x, isMicroscaled); }},
    {"a tensor of f8e8m0",
     [](const Object &x) { return x.tensor() && x.tensor()->type.dtype == DType::F8E8M0; }},
    {"f8e4m3, f8e5m2 or f4e2m1",
     [](const Object &x) { return x.is<DType>() && isMicroscaled(*x.as<DType>()); }},
    {"a float tensor or a number", [](const Object &x) { return holds(x, isFloat) || x.isScalar(); }},
    {"a number", [](const Object &x) { return x.isScalar(); }},
    {"an integer", isIntegerScalar},
    {"a constant integer", isConstantInteger},
    {"a list", [](const Object &x) { return x.is<List>(); }},
    {"a list of integers", [](const Object &x) { return isListOf(x, isIntegerScalar); }},
    {"a list of constant integers", [](const Object &x) { return isListOf(x, isConstantInteger); }},
    {"true or false", [](const Object &x) { return x.integer() == 0 || x.integer() == 1; }},
    {"a string", [](const Object &x) { return x.is<llvm::StringRef>(); }},
    {"an element type", [](const Object &x) { return x.is<DType>(); }},
    {"a float type", [](const Object &x) { return x.is<DType>() && isFloat(*x.as<DType>()); }},
    {"an integer type", [](const Object &x) { return x.is<DType>() && isInteger(*x.as<DType>()); }},
};

bool isOfKind(const Object &x, llvm::StringRef words) {
  for (const ArgumentKind &kind : ArgumentKinds)
    if (kind.words == words)
      return kind.includes(x);
  compilerBug("the prelude asks for '" + words.str() + "'");
}

Object expect(Invocation &call) {
  const Object &x = call["x"];
  const llvm::StringRef wanted = call.text("kind");
  if (!isOfKind(x, wanted))
    call.emitter.fail(x.tensor() && wanted.contains("tensor") ? ErrorCode::InvalidType : ErrorCode::BadCall,
                      "'", call.emitter.operation, "' needs ", wanted, " for '", call.text("name"),
                      "', but got ", x.describe());
  return x;
}

void addPart(Message &message, const Object &part) {
  if (part.is<llvm::StringRef>())
    return message.add(*part.as<llvm::StringRef>());
  if (part.tensor())
    return message.add(part.tensor()->type);
  if (part.integer())
    return message.add(*part.integer());
  if (!isListOf(part, isIntegerScalar))
    return message.add(part.describe());
  message.add(Syms(llvm::map_range(part.as<List>()->items(), [](const Object &x) { return *x.as<Sym>(); })));
}

/// Takes a condition, and then the parts of what to say after the operation's name if it fails.
Object require(Invocation &call, ErrorCode code) {
  Emitter &emitter = call.emitter;
  const llvm::ArrayRef<Object> parts = call.list("parts");
  const Truth condition = truthOf(emitter, parts.front());
  if (condition.value == 1)
    return {};
  Message message("'", emitter.operation, "' ");
  for (const Object &part : parts.drop_front())
    addPart(message, part);
  // What follows could not be built, not even in a branch that never runs.
  if (condition.isStatic)
    emitter.fail(code, message.text());
  emitter.demand(condition.value, code, std::move(message));
  return {};
}

/// Refuses anything but a float tensor, and gives it in f32.
Object widen(Invocation &call) {
  if (!holds(call["x"], isFloat))
    call.emitter.fail(ErrorCode::InvalidType, "'", call.emitter.operation, "' needs a float tensor, but got ",
                      call["x"].describe(), Fix{call["x"].tensor() ? "use cast(x, f32)" : ""});
  Value *x = call.tensor("x");
  return call.emitter.build().cast(x, DType::F32);
}

/// Two operands, of which one may be a scalar, as tensors; and the type of the result. Floats come in f32.
Object operandPair(Invocation &call) {
  Emitter &emitter = call.emitter;
  const Object &a = call["a"], &b = call["b"], &typed = a.tensor() ? a : b;
  if (!isOfKind(typed, call.text("kind")) ||
      !llvm::all_of(std::array{&a, &b}, [](const Object *x) { return x->tensor() || x->isScalar(); }))
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs ", call.text("kind"),
                 " and another, or a scalar, but got ", a.describe(), " and ", b.describe());
  if (a.tensor() && b.tensor())
    requireSameDType(emitter, a.tensor(), b.tensor());
  const DType dtype = typed.tensor()->type.dtype, working = isFloat(dtype) ? DType::F32 : dtype;
  std::vector<Object> items;
  for (const llvm::StringRef name : {"a", "b"}) {
    Value *x = call[name].tensor() ? call.tensor(name) : splat(emitter, call[name], working, 1);
    items.emplace_back(emitter.build().cast(x, working));
  }
  items.emplace_back(dtype);
  return emitter.list(std::move(items));
}

/// A window that the prelude knows to be wholly valid, whether or not that can be proved. Nothing is checked.
Object exactWindow(Invocation &call) {
  Value *x = call.tensor("x");
  const Syms shape = call.perAxis("shape", x->type);
  if (!call.has("offsets"))
    return corner(call.emitter, x, shape, shape);
  Builder::Attrs attrs{attr::offsets(call.perAxis("offsets", x->type))};
  if (const Syms steps = call.perAxis("steps", x->type); llvm::count(steps, 1) != x->type.rank())
    attrs.push_back(attr::steps(steps));
  return call.emitter.value(OpKind::View, {x}, Type::whole(x->type.dtype, shape), std::move(attrs));
}

/// Whether f32 holds the sum of a row of equal elements exactly.
Object sumsExactly(Invocation &call) {
  if (!holds(call["x"], isFloat))
    call.refuse("x", "a float tensor");
  const Type &type = call["x"].tensor()->type;
  const int64_t longest = int64_t{1} << (precisionOf(DType::F32) - precisionOf(type.dtype));
  return Truth::of(type.shape.back().range().high <= longest);
}

} // namespace

void addPreludeSupport(Library &library) {
  library.add("__is(x, kind)",
              [](Invocation &call) { return Truth::of(isOfKind(call["x"], call.text("kind"))); });
  library.add("__expect(x, name, kind)", expect);
  library.add("__require(*parts)", [](Invocation &call) { return require(call, ErrorCode::InvalidValue); });
  library.add("__require_valid(*parts)",
              [](Invocation &call) { return require(call, ErrorCode::ValidShapeLost); });
  library.add("__same_type(a, b)", [](Invocation &call) {
    Value *a = call.tensor("a");
    requireSameDType(call.emitter, a, call.tensor("b"));
    return Object();
  });
  library.add("__known(condition)", [](Invocation &call) {
    return Truth::of(truthOf(call.emitter, call["condition"]).value == 1);
  });
  library.add("__axis(dim, rank)", [](Invocation &call) {
    return Sym(call.axis("dim", static_cast<int>(call.constant("rank"))));
  });
  library.add("__bits(dtype)", [](Invocation &call) { return Sym(bitsOf(call.dtype("dtype"))); });
  library.add("__precision(dtype)", [](Invocation &call) { return Sym(precisionOf(call.dtype("dtype"))); });
  library.add("__bits_of_largest(dtype)", [](Invocation &call) {
    return Sym(std::bit_cast<int32_t>(static_cast<float>(largestFinite(call.dtype("dtype")))));
  });
  library.add("__reinterpret(x, dtype)", [](Invocation &call) {
    Value *x = call.tensor("x");
    return call.emitter.value(OpKind::Reinterpret, {x}, x->type.withDType(call.dtype("dtype")));
  });
  library.add("__widen(x)", widen);
  library.add("__exactly(x, shape, offsets=, steps=)", exactWindow);
  library.add("__pair(a, b, kind)", operandPair);
  library.add("__sums_exactly(x)", sumsExactly);
}

} // namespace ptoc::frontend
