#include "Support/Half.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <catch2/catch.hpp>
#include <numeric>

using namespace ptoc;

TEST_CASE("lines of f16 convert as single values do, at every value and every tie") {
  std::vector<uint16_t> halves(0x7C01); // Up to infinity, and no whole number of vectors.
  std::iota(halves.begin(), halves.end(), GENERATE(0, 0x8000));
  std::vector<float> floats(halves.size());
  const auto bytesOf = [](auto &values) { return std::as_writable_bytes(std::span(values)).data(); };
  sim::widenHalves(bytesOf(floats), bytesOf(halves), std::ssize(halves));
  CHECK(std::ranges::equal(floats, halves, {}, {}, [](uint16_t half) { return f16ToFloat(half); }));

  for (size_t i = 0; i + 1 < floats.size(); ++i)
    floats[i] = (floats[i] + floats[i + 1]) / 2;
  sim::narrowToHalves(bytesOf(halves), bytesOf(floats), std::ssize(halves));
  CHECK(std::ranges::equal(halves, floats, {}, {}, [](float value) { return floatToF16(value); }));
}
