#include "Runtime/Schedule/CheckScreen.h"

#include "Support/Elements.h"

#include <limits>

namespace ptoc::runtime {
namespace {

using Range = CheckScreen::Range;

constexpr Range Anything = {INT64_MIN, INT64_MAX};
constexpr int64_t FewestTrips = 8;
// These keep a failed attempt cheap beside the loop itself.
constexpr int MostReads = 8;
constexpr int64_t MostElementsPerTrip = 4;

/// For an operation whose extremes are at the ends of its operands' ranges.
Range atCorners(Range a, Range b, auto overflows) {
  Range result = {INT64_MAX, INT64_MIN};
  for (const int64_t x : {a.low, a.high})
    for (const int64_t y : {b.low, b.high}) {
      int64_t value = 0;
      if (overflows(x, y, &value))
        return Anything;
      result = {std::min(result.low, value), std::max(result.high, value)};
    }
  return result;
}

Range apply(ScalarOp op, Range a, Range b) {
  using enum ScalarOp;
  if (a.low == a.high && b.low == b.high)
    return {applyScalar(op, a.low, b.low), applyScalar(op, a.low, b.low)};
  switch (op) {
  case Add:
    return atCorners(a, b, [](int64_t x, int64_t y, int64_t *z) { return __builtin_add_overflow(x, y, z); });
  case Sub:
    return atCorners(a, b, [](int64_t x, int64_t y, int64_t *z) { return __builtin_sub_overflow(x, y, z); });
  case Mul:
    return atCorners(a, b, [](int64_t x, int64_t y, int64_t *z) { return __builtin_mul_overflow(x, y, z); });
  case Min:
  case Max: return {applyScalar(op, a.low, b.low), applyScalar(op, a.high, b.high)};
  case Less: return {a.high < b.low, a.low < b.high};
  case Equal: return {0, a.low <= b.high && b.low <= a.high};
  default: return Anything;
  }
}

/// The least and the greatest of some elements, taken as `T`.
template <typename T>
std::pair<T, T> extremes(const std::byte *elements, Range offsets) {
  constexpr int64_t Lanes = 16; // Compilers vectorise a loop of known length.
  std::array<T, Lanes> least, greatest;
  least.fill(std::numeric_limits<T>::max());
  greatest.fill(std::numeric_limits<T>::min());
  const auto take = [&](int64_t lane, int64_t offset) {
    const T value = loadAs<T>(elements + offset * sizeof(T));
    least[lane] = std::min(least[lane], value);
    greatest[lane] = std::max(greatest[lane], value);
  };
  int64_t offset = offsets.low;
  for (; offset + Lanes <= offsets.high; offset += Lanes)
    for (int64_t lane = 0; lane < Lanes; ++lane)
      take(lane, offset + lane);
  for (; offset <= offsets.high; ++offset)
    take(0, offset);
  return {std::ranges::min(least), std::ranges::max(greatest)};
}

/// Tries negative elements apart from the others, as they usually mark padding.
template <typename T>
bool holdsForElements(const std::byte *elements, Range offsets, auto holds) {
  const auto [least, greatest] = extremes<T>(elements, offsets);
  if (least >= 0 || greatest < 0)
    return holds({least, greatest});
  const auto [leastOther, greatestNegative] = extremes<std::make_unsigned_t<T>>(elements, offsets);
  return holds({least, static_cast<T>(greatestNegative)}) && holds({static_cast<T>(leastOther), greatest});
}

} // namespace

bool CheckScreen::provesHarmless(const control::Loop &loop, std::span<const int64_t> registers) {
  if (applyScalar(ScalarOp::Sub, registers[loop.stop], registers[loop.start]) < FewestTrips)
    return false;
  values = registers;
  known.resize(registers.size());
  ++attempt;
  readsLeft = MostReads;
  return passes(loop, 1);
}

Range CheckScreen::rangeOf(Reg reg) const {
  return known[reg].attempt == attempt ? known[reg].range : Range{values[reg], values[reg]};
}

bool CheckScreen::allPass(Statements statements, int64_t trips) {
  for (size_t i = 0; i < statements.size(); ++i) {
    const auto &action = statements[i].action;
    if (const auto *read = std::get_if<control::ReadScalar>(&action))
      return passes(*read, statements.subspan(i + 1), trips);
    if (const auto *instr = std::get_if<ScalarInstr>(&action))
      set(instr->result, apply(instr->op, rangeOf(instr->a), rangeOf(instr->b)));
    else if (!std::visit([&](const auto &other) { return passes(other, trips); }, action))
      return false;
  }
  return true;
}

bool CheckScreen::passes(const control::Loop &loop, int64_t trips) {
  const int64_t start = rangeOf(loop.start).low, stop = rangeOf(loop.stop).high,
                step = rangeOf(loop.step).low;
  if (step <= 0 || start < 0)
    return false;
  if (stop <= start)
    return true;
  set(loop.index, {start, stop - 1});
  return !__builtin_mul_overflow(trips, ceilDiv(stop - start, step), &trips) && allPass(loop.body, trips);
}

bool CheckScreen::passes(const control::ReadScalar &read, Statements rest, int64_t trips) {
  const Range offsets = rangeOf(read.offset);
  if (--readsLeft < 0 || offsets.low < 0 || (offsets.high - offsets.low) / MostElementsPerTrip > trips ||
      (read.dtype != DType::I32 && read.dtype != DType::I64))
    return false;
  const std::byte *elements = stitcher.peek(read.buffer, offsets.low, offsets.high, sizeOf(read.dtype));
  const auto restPasses = [&](Range range) {
    set(read.result, range);
    return allPass(rest, trips);
  };
  return elements && (read.dtype == DType::I32 ? holdsForElements<int32_t>(elements, offsets, restPasses)
                                               : holdsForElements<int64_t>(elements, offsets, restPasses));
}

} // namespace ptoc::runtime
