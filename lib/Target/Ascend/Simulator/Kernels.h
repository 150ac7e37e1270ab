#pragma once

#include "Target/Ascend/Isa/Instructions.h"

#include <vector>

/// Vectorised arithmetic on lines of `count` elements. `d` is the same as a source or apart from it.
namespace ptoc::sim {

/// Unary operations ignore the values of `b`.
void combineLine(isa::Arith arith, DType type, std::byte *d, const std::byte *a, const std::byte *b,
                 int64_t count);
void compareLine(isa::CompareMode mode, DType type, std::byte *mask, const std::byte *a, const std::byte *b,
                 int64_t count);
void selectLine(DType type, std::byte *d, const std::byte *mask, const std::byte *a, const std::byte *b,
                int64_t count);
void fillLine(DType type, std::byte *d, const std::byte *element, int64_t count);

struct Conversion {
  DType from, to;
  isa::RoundMode round = isa::RoundMode::Rint;
  bool saturate = false;
};
void convertLine(const Conversion &conversion, std::byte *d, const std::byte *a, int64_t count);

/// Between elements and the words of registers.
int64_t loadWord(DType type, const std::byte *element);
void storeWord(DType type, std::byte *element, int64_t word);

/// Between f16 and f32, to nearest even. `d` is apart from `a`.
void widenHalves(std::byte *d, const std::byte *a, int64_t count);
void narrowToHalves(std::byte *d, const std::byte *a, int64_t count);

/// Patterns of poison: one that is NaN in every float type, and ones that are numbers of 2 or more.
inline constexpr uint16_t NanPoison = 0x7FFF;
constexpr uint16_t garbageFor(uint64_t seed) { return 0x4000 + seed * 0x9E5 % 0x1000; }
void poison(std::byte *bytes, int64_t count, uint16_t pattern);

/// Row-major matrices whose rows exist up to a multiple of 16. `n` is one, and the pitch of `b` and `c`.
struct MatrixProduct {
  DType type;
  int64_t m, k, n, aPitch;
  const std::byte *a, *b;
  std::byte *c;
  bool accumulate;
};
/// `work` is kept only to save allocations.
void multiply(const MatrixProduct &product, std::vector<std::byte> &work);

} // namespace ptoc::sim
