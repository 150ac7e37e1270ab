#include "Support/ScalarOp.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

#include <functional>
#include <limits>

namespace ptoc::sim {
namespace {

using isa::Arith;

constexpr uint32_t PoisonBits = 0x7FFF7FFF;
constexpr float Infinity = std::numeric_limits<float>::infinity();
/// The logarithm of 2, split so that multiples of the first part are exact.
constexpr float Ln2High = 0x1.62e4p-1F, Ln2Low = 0x1.7f7d1cp-20F;

float powerOfTwo(int32_t exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23);
}

/// x = n ln 2 + r, and a Taylor series in r.
float exponential(float x) {
  const float low = x > -104 ? x : -104, clamped = low < 89 ? low : 89;
  const float n = std::nearbyint(clamped * 0x1.715476p0F);
  const float r = std::fma(n, -Ln2Low, std::fma(n, -Ln2High, clamped));
  float series = std::fma(1.0F / 5040, r, 1.0F / 720);
  series = std::fma(std::fma(std::fma(series, r, 1.0F / 120), r, 1.0F / 24), r, 1.0F / 6);
  series = std::fma(std::fma(std::fma(series, r, 0.5F), r, 1.0F), r, 1.0F);
  // Two steps reach the subnormals and infinity.
  const auto exponent = static_cast<int32_t>(n);
  const float result = series * powerOfTwo(exponent >> 1) * powerOfTwo(exponent - (exponent >> 1));
  return std::isnan(x) ? x : result;
}

/// x = 2^n (1 + f) with 1 + f near 1, and the series of 2 atanh(f / (2 + f)).
float logarithm(float x) {
  constexpr uint32_t RootOfHalf = 0x3F3504F3;
  const bool isSubnormal = x < 0x1p-126F;
  const uint32_t bits = std::bit_cast<uint32_t>(isSubnormal ? x * 0x1p23F : x) - RootOfHalf;
  const auto n = static_cast<float>((static_cast<int32_t>(bits) >> 23) - (isSubnormal ? 23 : 0));
  const float f = std::bit_cast<float>((bits & 0x7FFFFF) + RootOfHalf) - 1;
  const float s = f / (2 + f), z = s * s;
  const float rest = z * std::fma(std::fma(std::fma(2.0F / 9, z, 2.0F / 7), z, 2.0F / 5), z, 2.0F / 3);
  const float result = std::fma(n, Ln2High, std::fma(n, Ln2Low, std::fma(s, rest - f, f)));
  const float notPositive = x == 0 ? -Infinity : std::numeric_limits<float>::quiet_NaN();
  const float positive = x == Infinity ? x : result;
  return x > 0 ? positive : notPositive;
}

template <class Apply>
void combineFloats(Arith arith, Apply apply) {
  switch (arith) {
  case Arith::Add: return apply(std::plus<float>());
  case Arith::Sub: return apply(std::minus<float>());
  case Arith::Mul: return apply(std::multiplies<float>());
  case Arith::Div: return apply(std::divides<float>());
  case Arith::Max: return apply([](float x, float y) { return floatMaximum(x, y); });
  case Arith::Min: return apply([](float x, float y) { return floatMinimum(x, y); });
  case Arith::Neg: return apply([](float x, float) { return -x; });
  case Arith::Abs: return apply([](float x, float) { return std::fabs(x); });
  case Arith::Exp: return apply([](float x, float) { return exponential(x); });
  case Arith::Log: return apply([](float x, float) { return logarithm(x); });
  case Arith::Sqrt: return apply([](float x, float) { return std::sqrt(x); });
  default: return;
  }
}

template <class Apply>
void combineIntegers(Arith arith, uint32_t bits, Apply apply) {
  switch (arith) {
  case Arith::Add: return apply(std::plus<uint32_t>());
  case Arith::Sub: return apply(std::minus<uint32_t>());
  case Arith::Mul: return apply(std::multiplies<uint32_t>());
  case Arith::Max: return apply([](int32_t x, int32_t y) { return x > y ? x : y; });
  case Arith::Min: return apply([](int32_t x, int32_t y) { return x < y ? x : y; });
  case Arith::And: return apply(std::bit_and<uint32_t>());
  case Arith::Or: return apply(std::bit_or<uint32_t>());
  case Arith::Xor: return apply(std::bit_xor<uint32_t>());
  case Arith::Shl:
    return apply([=](uint32_t x, uint32_t n) { return n < bits ? x << (n & 31) : PoisonBits; });
  case Arith::Shr:
    return apply([=](int32_t x, uint32_t n) { return n < bits ? x >> (n & 31) : int32_t{PoisonBits}; });
  case Arith::Neg: return apply([](uint32_t x, uint32_t) { return 0 - x; });
  case Arith::Not: return apply([](uint32_t x, uint32_t) { return ~x; });
  default: return;
  }
}

template <class Apply>
void withComparison(isa::CompareMode mode, Apply apply) {
  switch (mode) {
  case isa::CompareMode::Eq: return apply(std::equal_to());
  case isa::CompareMode::Ne: return apply(std::not_equal_to());
  case isa::CompareMode::Lt: return apply(std::less());
  case isa::CompareMode::Le: return apply(std::less_equal());
  case isa::CompareMode::Gt: return apply(std::greater());
  case isa::CompareMode::Ge: return apply(std::greater_equal());
  }
}

/// Masks are handled a word at a time. A mask's row is whole blocks, so its last word exists.
constexpr int64_t MaskBits = 32;
using MaskLane = PlainLane<uint32_t>;

PTOC_VECTORISED void combineLanes(Arith arith, DType type, std::byte *d, const std::byte *a,
                                  const std::byte *b, int64_t count) {
  withLane(type, [=]<class Lane>(Lane) {
    using Value = typename Lane::Value;
    const auto apply = [=](auto function) {
      forLanes(count, [=](int64_t i) {
        Lane::store(d, i, static_cast<Value>(function(Lane::load(a, i), Lane::load(b, i))));
      });
    };
    if constexpr (FloatLane<Lane> && Lane::Bytes == 4)
      combineFloats(arith, apply);
    else if constexpr (!FloatLane<Lane> && Lane::Bytes <= 4)
      combineIntegers(arith, 8 * Lane::Bytes, apply);
  });
}

PTOC_VECTORISED void compareLanes(isa::CompareMode mode, DType type, std::byte *mask, const std::byte *a,
                                  const std::byte *b, int64_t count) {
  const auto compare = [=]<class Lane>(Lane) {
    withComparison(mode, [=](auto holds) {
      for (int64_t first = 0; first < count; first += MaskBits) {
        const auto lanes = static_cast<int32_t>(std::min(MaskBits, count - first));
        auto word = static_cast<uint32_t>(~uint64_t{0} << lanes); // Bits past the end are garbage.
#pragma omp simd reduction(| : word)
        for (int32_t i = 0; i < lanes; ++i)
          word |= uint32_t{holds(Lane::load(a, first + i), Lane::load(b, first + i))} << i;
        MaskLane::store(mask, first / MaskBits, word);
      }
    });
  };
  if (type == DType::F32)
    compare(PlainLane<float>());
  else
    compare(PlainLane<int32_t>());
}

/// Calls `apply(first, x, y, length)` with pieces of two lines of f16, as f32. It may overwrite `x`.
void forWidenedPieces(const std::byte *a, const std::byte *b, int64_t count, auto apply) {
  constexpr int64_t Piece = 512;
  alignas(32) std::byte x[Piece * sizeof(float)], y[Piece * sizeof(float)];
  for (int64_t first = 0; first < count; first += Piece) {
    const int64_t length = std::min(Piece, count - first);
    widenHalves(x, a + first * F16Lane::Bytes, length);
    if (b != a)
      widenHalves(y, b + first * F16Lane::Bytes, length);
    apply(first, x, b == a ? x : y, length);
  }
}

} // namespace

void combineLine(Arith arith, DType type, std::byte *d, const std::byte *a, const std::byte *b,
                 int64_t count) {
  if (type != DType::F16)
    return combineLanes(arith, type, d, a, b, count);
  forWidenedPieces(a, b, count, [=](int64_t first, std::byte *x, const std::byte *y, int64_t length) {
    combineLanes(arith, DType::F32, x, x, y, length);
    narrowToHalves(d + first * F16Lane::Bytes, x, length);
  });
}

void compareLine(isa::CompareMode mode, DType type, std::byte *mask, const std::byte *a, const std::byte *b,
                 int64_t count) {
  if (type != DType::F16)
    return compareLanes(mode, type, mask, a, b, count);
  forWidenedPieces(a, b, count, [=](int64_t first, const std::byte *x, const std::byte *y, int64_t length) {
    compareLanes(mode, DType::F32, mask + first / 8, x, y, length);
  });
}

PTOC_VECTORISED void selectLine(DType type, std::byte *d, const std::byte *mask, const std::byte *a,
                                const std::byte *b, int64_t count) {
  withBits(type, [=]<class Lane>(Lane) {
    for (int64_t first = 0; first < count; first += MaskBits) {
      const uint32_t word = MaskLane::load(mask, first / MaskBits);
      const auto lanes = static_cast<int32_t>(std::min(MaskBits, count - first));
#pragma omp simd
      for (int32_t i = 0; i < lanes; ++i) {
        const auto x = Lane::load(a, first + i), y = Lane::load(b, first + i);
        Lane::store(d, first + i, word >> i & 1 ? x : y);
      }
    }
  });
}

PTOC_VECTORISED void fillLine(DType type, std::byte *d, const std::byte *element, int64_t count) {
  withBits(type, [=]<class Lane>(Lane) {
    const auto value = Lane::load(element, 0);
    forLanes(count, [=](int64_t i) { Lane::store(d, i, value); });
  });
}

int64_t loadWord(DType type, const std::byte *element) {
  return withLane(type, [=]<class Lane>(Lane) -> int64_t {
    if constexpr (FloatLane<Lane>)
      return floatToWord(Lane::load(element, 0));
    else
      return Lane::load(element, 0);
  });
}

void storeWord(DType type, std::byte *element, int64_t word) {
  withLane(type, [=]<class Lane>(Lane) {
    if constexpr (FloatLane<Lane>)
      Lane::store(element, 0, wordToFloat(word));
    else
      Lane::store(element, 0, static_cast<typename Lane::Value>(word));
  });
}

PTOC_VECTORISED void poison(std::byte *bytes, int64_t count, uint16_t pattern) {
  if (count > 0 && reinterpret_cast<uintptr_t>(bytes) % 2 != 0) {
    *bytes++ = static_cast<std::byte>(pattern >> 8);
    --count;
  }
  forLanes(count / 2, [=](int64_t i) { PlainLane<uint16_t>::store(bytes, i, pattern); });
  if (count % 2 != 0)
    bytes[count - 1] = static_cast<std::byte>(pattern);
}

} // namespace ptoc::sim
