#define AICORE
#include "Target/Ascend/Emit/ptoc_scalar.hpp"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>

TEST_CASE("the kernels' square root and floor give the bits of the C library's") {
  int wrong = 0;
  const auto compare = [&](float got, float want) {
    wrong +=
        std::isnan(want) ? !std::isnan(got) : std::bit_cast<uint32_t>(got) != std::bit_cast<uint32_t>(want);
  };
  const auto check = [&](uint32_t bits) {
    const auto x = std::bit_cast<float>(bits);
    compare(ptoc_kernel::sqrtFloat(x), std::sqrt(x));
    compare(ptoc_kernel::floorFloat(x), std::floor(x));
  };
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 20011)
    check(bits);
  for (uint32_t signAndExponent = 0; signAndExponent < 512; ++signAndExponent)
    for (uint32_t fraction : {0, 1, 2, 0x400000, 0x7FFFFE, 0x7FFFFF})
      check(signAndExponent << 23 | fraction);
  CHECK(wrong == 0);
}
