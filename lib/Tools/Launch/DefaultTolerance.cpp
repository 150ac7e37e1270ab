#include "Tools/Launch/DefaultTolerance.h"

#include <cmath>
#include <map>

namespace ptoc::launch {
namespace {

// Values stand apart only if they are at least 2^6, and this many powers of two below them are empty.
constexpr int LeastExponentApart = 6, EmptyExponents = 4;
/// By chance, a few values can lie that far below all the others. This many cannot.
constexpr int64_t MoreThanChance = 8;

/// Values of about one size.
struct Group {
  int lowest = 0, highest = 0; ///< Their binary exponents.
  int64_t count = 0;
  long double total = 0;
};

/// From the smallest to the largest, with at least `EmptyExponents` between two.
std::vector<Group> joinNeighbours(const std::map<int, Group> &byExponent) {
  std::vector<Group> groups;
  for (const auto &[exponent, next] : byExponent) {
    if (groups.empty() || exponent - groups.back().highest > EmptyExponents)
      groups.push_back({.lowest = exponent});
    groups.back().highest = exponent;
    groups.back().count += next.count;
    groups.back().total += next.total;
  }
  return groups;
}

} // namespace

double defaultRtol(DType dtype) {
  if (!isFloat(dtype))
    return 0;
  // One step of the type, where its numbers lie farthest apart.
  if (isCoded(dtype))
    return std::ldexp(1.0, -fractionBitsAt(dtype, highestExponent(dtype)));
  return dtype == DType::F32 ? 1e-4 : dtype == DType::F16 ? 3e-3 : 2e-2;
}

double ordinaryMagnitude(const Values &values, int64_t count) {
  std::map<int, Group> byExponent;
  int64_t counted = 0; // Zeros too.
  for (int64_t i = 0; i < count; ++i) {
    const double magnitude = std::abs(static_cast<double>(values.valueAt(i)));
    counted += std::isfinite(magnitude);
    if (magnitude == 0 || !std::isfinite(magnitude))
      continue;
    Group &group = byExponent[std::ilogb(magnitude)];
    ++group.count;
    group.total += magnitude;
  }

  std::vector<Group> groups = joinNeighbours(byExponent);
  int64_t nonZero = 0;
  for (const Group &group : groups)
    nonZero += group.count;
  for (; !groups.empty(); groups.pop_back()) {
    const Group &top = groups.back();
    const bool isOneFillValue = top.highest - top.lowest <= 1 && top.count < counted;
    if (top.lowest < LeastExponentApart || !(isOneFillValue || nonZero - top.count >= MoreThanChance))
      break;
    counted -= top.count;
    nonZero -= top.count;
  }
  long double total = 0;
  for (const Group &group : groups)
    total += group.total;
  return counted ? static_cast<double>(total / counted) : 0;
}

} // namespace ptoc::launch
