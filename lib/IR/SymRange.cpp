#include "IR/SymNode.h"

namespace ptoc {
namespace {

bool isUnbounded(int64_t end) { return end == INT64_MIN || end == INT64_MAX; }

int64_t saturatedProduct(int64_t a, int64_t b) {
  int64_t exact = 0;
  if (a == 0 || b == 0)
    return 0;
  if (isUnbounded(a) || isUnbounded(b) || __builtin_mul_overflow(a, b, &exact))
    return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
  return exact;
}

int64_t sumOr(int64_t a, int64_t b, int64_t noBound) {
  int64_t exact = 0;
  return isUnbounded(a) || isUnbounded(b) || __builtin_add_overflow(a, b, &exact) ? noBound : exact;
}

int64_t quotientOf(int64_t end, int64_t by) { return isUnbounded(end) ? end : floorDiv(end, by); }

Range rangeOfQuotient(Range a, Range b) {
  if (b.low > 0 && b.low == b.high)
    return {quotientOf(a.low, b.low), quotientOf(a.high, b.low)};
  if (a.low >= 0 && b.low >= 0)
    return {0, quotientOf(a.high, std::max<int64_t>(b.low, 1))};
  return {};
}

Range rangeOfBits(Range a, Range b) {
  if (a.low < 0 || b.low < 0)
    return {};
  const int width = std::bit_width(static_cast<uint64_t>(std::max(a.high, b.high)));
  return {0, static_cast<int64_t>((uint64_t{1} << width) - 1)};
}

} // namespace

Range addRanges(Range a, Range b) {
  return {sumOr(a.low, b.low, INT64_MIN), sumOr(a.high, b.high, INT64_MAX)};
}

Range multiplyRanges(Range a, Range b) {
  const auto [low, high] = std::minmax({saturatedProduct(a.low, b.low), saturatedProduct(a.low, b.high),
                                        saturatedProduct(a.high, b.low), saturatedProduct(a.high, b.high)});
  return {low, high};
}

Range rangeOfApply(ScalarOp op, Range a, Range b) {
  using enum ScalarOp;
  switch (op) {
  case Mul: return multiplyRanges(a, b);
  case FloorDiv: return rangeOfQuotient(a, b);
  case Mod:
    return b.low >= 0 ? Range{0, isUnbounded(b.high) ? b.high : std::max<int64_t>(b.high - 1, 0)} : Range{};
  case Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case And: return a.low >= 0 ? Range{0, a.high} : b.low >= 0 ? Range{0, b.high} : Range{};
  case Or:
  case Xor: return rangeOfBits(a, b);
  case ShiftLeft:
    if (a.low >= 0 && b.low >= 0 && b.high < 63 && a.high <= INT64_MAX >> b.high)
      return {a.low << b.low, a.high << b.high};
    return {};
  case ShiftRight: return a.low >= 0 ? Range{0, a.high} : Range{};
  case BitWidth: return {applyScalar(op, a.low, 0), applyScalar(op, a.high, 0)};
  case Less:
  case Equal:
  case FloatLess:
  case FloatEqual: return {0, 1};
  default: return {};
  }
}

Range LinearForm::range() const {
  Range total{constant, constant};
  for (const auto &[coefficient, atom] : terms)
    total = addRanges(total, multiplyRanges(atom.identity()->range, {coefficient, coefficient}));
  return total;
}

} // namespace ptoc
