#pragma once

#include <cstdint>
#include <string_view>

namespace ptoc::host {

inline constexpr int64_t CacheLine = 64;

/// A set of instructions that host code may use. Code is built for a level, never for one model of CPU, so a
/// module runs on every machine of that level.
struct CpuLevel {
  std::string_view name;
  std::string_view architecture; ///< The C compiler's `-march`.
  std::string_view needs;        ///< For people.
  int64_t lanes;                 ///< The 32-bit elements of a vector.
  int64_t vectorRegisters;
  int64_t cacheBytes; ///< The second-level cache that a core of this level can be expected to have.
  bool hasByteDots = false,
       hasBf16Dots = false; ///< Whether one instruction multiplies fours of i8, or pairs of bf16.
};

/// Within a family, each level includes those before it.
inline constexpr CpuLevel CpuLevels[] = {
    {"x86-64", "x86-64", "x86-64", 4, 16, 256 << 10},
    {"x86-64-v2", "x86-64-v2", "SSE4.2", 4, 16, 256 << 10},
    {"x86-64-v3", "x86-64-v3", "AVX2 and FMA", 8, 16, 512 << 10},
    {"x86-64-v4", "x86-64-v4", "AVX-512", 16, 32, 1 << 20},
    {"x86-64-v4-dot", "x86-64-v4", "AVX-512 VNNI and BF16", 16, 32, 1 << 20, true, true},
    {"aarch64", "armv8-a", "AArch64", 4, 32, 512 << 10},
    {"aarch64-dot", "armv8.2-a+dotprod", "AArch64 with dot products", 4, 32, 512 << 10, true},
};

/// Null if there is none of that name.
const CpuLevel *findCpuLevel(std::string_view name);
/// The best level that this machine runs.
const CpuLevel &nativeCpuLevel();
bool runsHere(const CpuLevel &level);

} // namespace ptoc::host
