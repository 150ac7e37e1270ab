#pragma once

#include "Support/DType.h"
#include "Support/Half.h"

#include <cstddef>
#include <cstring>

// Compiles a function, and all that it calls, once for each vector width. The source fixes the order of every
// operation and spells out every FMA, so all versions give the same bits, except within a NaN.
#if defined(__x86_64__) && !defined(__clang__)
#define PTOC_VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define PTOC_VECTORISED __attribute__((flatten))
#endif

/// Access to elements without branches or library calls, so that loops over them vectorise.
namespace ptoc::sim {

template <class T>
struct PlainLane {
  using Value = T;
  static constexpr int64_t Bytes = sizeof(T);

  static T load(const std::byte *line, int64_t i) {
    T value;
    std::memcpy(&value, line + i * Bytes, Bytes);
    return value;
  }
  static void store(std::byte *line, int64_t i, T value) { std::memcpy(line + i * Bytes, &value, Bytes); }
};

struct F16Lane {
  using Value = float;
  static constexpr int64_t Bytes = 2;

  static float widen(uint32_t half) {
    constexpr uint32_t Rebias = (127 - 15) << 23;
    const uint32_t magnitude = half & 0x7FFF;
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 2 * Rebias : Rebias);
    const auto subnormal =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
    return std::bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000) << 16);
  }

  static uint16_t narrow(float value) {
    const uint32_t bits = std::bit_cast<uint32_t>(value), magnitude = bits & 0x7FFFFFFF;
    // Floats near one half are spaced like f16's subnormals, so the addition does the rounding.
    const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FF;
    const uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    const uint32_t special = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;
    const uint32_t finite = magnitude < 0x38800000 ? subnormal : normal;
    return static_cast<uint16_t>((magnitude >= 0x47800000 ? special : finite) | (bits >> 16 & 0x8000));
  }

  static float load(const std::byte *line, int64_t i) { return widen(PlainLane<uint16_t>::load(line, i)); }
  static void store(std::byte *line, int64_t i, float value) {
    PlainLane<uint16_t>::store(line, i, narrow(value));
  }
};

struct Bf16Lane {
  using Value = float;
  static constexpr int64_t Bytes = 2;

  static float load(const std::byte *line, int64_t i) {
    return bf16ToFloat(PlainLane<uint16_t>::load(line, i));
  }
  static void store(std::byte *line, int64_t i, float value) {
    PlainLane<uint16_t>::store(line, i, floatToBf16(value));
  }
};

template <class Lane>
concept FloatLane = std::is_same_v<typename Lane::Value, float>;

/// Calls `visit` with the lane of `type`.
template <class Visitor>
constexpr auto withLane(DType type, Visitor visit) {
  switch (type) {
  case DType::F32: return visit(PlainLane<float>());
  case DType::F16: return visit(F16Lane());
  case DType::BF16: return visit(Bf16Lane());
  case DType::I8: return visit(PlainLane<int8_t>());
  case DType::I16: return visit(PlainLane<int16_t>());
  case DType::I32: return visit(PlainLane<int32_t>());
  case DType::I64: return visit(PlainLane<int64_t>());
  case DType::U16: return visit(PlainLane<uint16_t>());
  case DType::U32: return visit(PlainLane<uint32_t>());
  default: return visit(PlainLane<uint8_t>());
  }
}

/// Calls `visit` with a lane that moves the bits of `type` unchanged.
template <class Visitor>
void withBits(DType type, Visitor visit) {
  switch (sizeOf(type)) {
  case 1: return visit(PlainLane<uint8_t>());
  case 2: return visit(PlainLane<uint16_t>());
  case 4: return visit(PlainLane<uint32_t>());
  default: return visit(PlainLane<uint64_t>());
  }
}

/// The calls must be independent of one another.
template <class Body>
void forLanes(int64_t count, Body body) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    body(i);
}

} // namespace ptoc::sim
