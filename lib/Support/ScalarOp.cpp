#include "Support/ScalarOp.h"

#include <iterator>

namespace ptoc {
namespace {
constexpr std::string_view Names[] = {
    "add", "sub",  "mul",   "div",  "mod",  "min",  "max",  "lt",   "eq",   "and",   "or",     "xor", "shl",
    "shr", "bits", "float", "fadd", "fsub", "fmul", "fdiv", "fmin", "fmax", "fsqrt", "ffloor", "flt", "feq"};
static_assert(std::size(Names) == static_cast<size_t>(ScalarOp::FloatEqual) + 1);
} // namespace

std::string_view nameOf(ScalarOp op) { return Names[static_cast<int>(op)]; }

std::optional<ScalarOp> parseScalarOp(std::string_view name) {
  const auto *found = std::ranges::find(Names, name);
  return found == std::end(Names) ? std::nullopt : std::optional(static_cast<ScalarOp>(found - Names));
}

} // namespace ptoc
