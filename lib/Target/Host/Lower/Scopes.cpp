#include "Target/Host/Lower/Scopes.h"

namespace ptoc::host {
namespace {

const char *formatOf(ScalarOp op) {
  using enum ScalarOp;
  switch (op) {
  case Add:
  case FloatAdd: return "{0} + {1}";
  case Sub:
  case FloatSub: return "{0} - {1}";
  case Mul:
  case FloatMul: return "{0} * {1}";
  case Less:
  case FloatLess: return "{0} < {1}";
  case Equal:
  case FloatEqual: return "{0} == {1}";
  case And: return "{0} & {1}";
  case Or: return "{0} | {1}";
  case Xor: return "{0} ^ {1}";
  case ToFloat: return "(float){0}";
  case FloatDiv: return "{0} / {1}";
  case FloatMin: return "minimum_f(splat_f({0}), splat_f({1}))[0]";
  case FloatMax: return "maximum_f(splat_f({0}), splat_f({1}))[0]";
  case FloatSqrt: return "sqrt_f(splat_f({0}))[0]";
  case FloatFloor: return "floor_f(splat_f({0}))[0]";
  case BitWidth: return "scalar_bit_width({0})";
  default: return "scalar_{2}({0}, {1})";
  }
}

std::string floatLiteral(int64_t word) {
  const float value = wordToFloat(word);
  if (!std::isfinite(value))
    return text("float_of_bits({0:x})", static_cast<uint32_t>(word));
  char digits[32];
  std::snprintf(digits, sizeof digits, "%#.9gf", value); // Nine digits identify a float.
  return digits;
}

} // namespace

void Scopes::enter() {
  lowering.enterScope([this, &scope = scopes.emplace_back()](const ScalarInstr &instr) {
    scope.line("const {0} {1} = {2};", givesFloat(instr.op) ? "float" : "i64", spell(instr.result),
               text(formatOf(instr.op), spell(instr.a), spell(instr.b), nameOf(instr.op)));
  });
}

Code Scopes::leave() {
  lowering.leaveScope();
  Code finished = std::move(scopes.back());
  scopes.pop_back();
  return finished;
}

void Scopes::bind(Sym variable, const std::string &word) {
  code().line(variable.isFloat() ? "const float {0} = float_of_bits({1});" : "const i64 {0} = {1};",
              define(variable), word);
}

std::string Scopes::spell(Reg reg) const {
  const RegisterInfo &info = registers[reg];
  if (!info.isConstant)
    return text("s{0}{1}", reg, info.name.empty() ? "" : "_" + sanitized(info.name));
  if (info.isFloat)
    return floatLiteral(info.initial);
  return info.initial == INT64_MIN ? "(-__INT64_MAX__ - 1)" : std::to_string(info.initial);
}

} // namespace ptoc::host
