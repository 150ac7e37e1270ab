#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ptoc::sim {
namespace {

using isa::RoundMode;

template <class Apply>
void withWholeRounding(RoundMode mode, Apply apply) {
  switch (mode) {
  case RoundMode::Rint: return apply([](float x) { return std::nearbyint(x); });
  case RoundMode::Round:
    return apply([](float x) { return std::trunc(x + std::copysign(0x1.fffffep-2F, x)); });
  case RoundMode::Floor: return apply([](float x) { return std::floor(x); });
  case RoundMode::Ceil: return apply([](float x) { return std::ceil(x); });
  case RoundMode::Trunc: return apply([](float x) { return std::trunc(x); });
  }
}

template <class Integer>
Integer saturated(float whole) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto Lowest = static_cast<float>(Limits::min());
  constexpr float Beyond = 2 * static_cast<float>((Limits::max() >> 1) + 1);
  const float raised = whole < Lowest ? Lowest : whole;
  const auto inRange = static_cast<Integer>(raised < Beyond ? raised : 0);
  return whole >= Beyond ? Limits::max() : inRange;
}

/// Stores the float that `mode` makes of `exact`: the nearest, or its neighbour on the other side.
template <class Lane>
void storeDirected(std::byte *element, long double exact, RoundMode mode) {
  using Bits = PlainLane<std::conditional_t<Lane::Bytes == 2, uint16_t, uint32_t>>;
  Lane::store(element, 0, static_cast<float>(exact));
  const long double nearest = std::fabs(Lane::load(element, 0)), magnitude = std::fabs(exact);
  if (nearest == magnitude || std::isnan(nearest))
    return;
  const bool wentOut = nearest > magnitude;
  std::byte neighbour[Lane::Bytes];
  Bits::store(neighbour, 0, Bits::load(element, 0) + (wentOut ? -1 : 1));
  const bool isTie = nearest + std::fabs(Lane::load(neighbour, 0)) == 2 * magnitude;
  const bool goesOut =
      mode == RoundMode::Round ? wentOut || isTie : mode == (exact < 0 ? RoundMode::Floor : RoundMode::Ceil);
  if (goesOut != wentOut)
    std::memcpy(element, neighbour, Lane::Bytes);
}

template <class From, class To>
void convertLanes(const Conversion &conversion, std::byte *d, const std::byte *a, int64_t count) {
  using Result = typename To::Value;
  const auto apply = [=](auto function) {
    forLanes(count, [=](int64_t i) { To::store(d, i, static_cast<Result>(function(From::load(a, i)))); });
  };
  if constexpr (std::is_same_v<From, To>) {
    return withWholeRounding(conversion.round, apply);
  } else if constexpr (FloatLane<From> && !FloatLane<To>) {
    return withWholeRounding(
        conversion.round, [=](auto round) { apply([=](float x) { return saturated<Result>(round(x)); }); });
  } else if constexpr (To::Bytes <= From::Bytes && FloatLane<To>) {
    if (conversion.round != RoundMode::Rint) {
      for (int64_t i = 0; i < count; ++i)
        storeDirected<To>(d + i * To::Bytes, From::load(a, i), conversion.round);
      return;
    }
  } else if constexpr (To::Bytes < From::Bytes) {
    using Limits = std::numeric_limits<Result>;
    if (conversion.saturate)
      return apply([](auto x) { return std::clamp<decltype(x)>(x, Limits::min(), Limits::max()); });
  }
  apply([](auto x) { return x; });
}

template <class Lane>
constexpr DType TypeOf = *std::ranges::find_if(AllDTypes, [](DType type) {
  return withLane(type, []<class Other>(Other) { return std::is_same_v<Lane, Other>; });
});

PTOC_VECTORISED void convertAny(const Conversion &conversion, std::byte *d, const std::byte *a,
                                int64_t count) {
  withLane(conversion.from, [&]<class From>(From) {
    withLane(conversion.to, [&]<class To>(To) {
      if constexpr (isa::canConvert(TypeOf<From>, TypeOf<To>))
        convertLanes<From, To>(conversion, d, a, count);
    });
  });
}

} // namespace

void convertLine(const Conversion &conversion, std::byte *d, const std::byte *a, int64_t count) {
  if (conversion.from == DType::F16 && conversion.to == DType::F32)
    widenHalves(d, a, count);
  else if (conversion.from == DType::F32 && conversion.to == DType::F16 &&
           conversion.round == RoundMode::Rint)
    narrowToHalves(d, a, count);
  else
    convertAny(conversion, d, a, count);
}

} // namespace ptoc::sim
