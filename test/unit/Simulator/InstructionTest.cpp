#include "Harness.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

#include <catch2/catch.hpp>
#include <random>

using namespace ptoc;
using namespace ptoc::isa;
using enum DType;

namespace {

/// In units of the last place of an f32.
double errorOf(double actual, double exact) {
  const auto nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest))
    return actual == nearest || (std::isnan(actual) && std::isnan(nearest)) ? 0 : INFINITY;
  return std::isnan(actual)
             ? INFINITY
             : std::abs(actual - exact) / (std::nextafter(std::abs(nearest), INFINITY) - std::abs(nearest));
}

double converted(double value, DType from, DType to, RoundMode round, bool saturate = false) {
  Array source(from, std::vector{value}), result(to, 1);
  sim::convertLine({from, to, round, saturate}, result.bytes.data(), source.bytes.data(), 1);
  return result[0];
}

} // namespace

TEST_CASE("every instruction computes what the table says, in every type and mode") {
  for (Opcode op : AllOpcodes) {
    std::vector<Case> cases = casesFor(op);
    REQUIRE(cases.empty() == (formOf(op).tileCount == 0));
    const double tolerance = op == Opcode::Exp || op == Opcode::Log ? 1 : 0;
    for (Case &test : cases) {
      for (bool checkHazards : {true, false}) {
        INFO(test.name);
        std::ranges::fill(test.buffers.back().bytes, std::byte{0x55});
        launch(encode(test.kernel.program()), test.buffers, {.checkHazards = checkHazards});
        CHECK(
            std::ranges::equal(test.buffers.back().values(), test.expected, [&](double actual, double exact) {
              return errorOf(actual, exact) <= tolerance;
            }));
      }
    }
  }
}

TEST_CASE("exp and log are within 2 ulp over all of f32") {
  std::vector<double> inputs = {0, -0.0, 1, INFINITY, -INFINITY, NAN, 88.72, 88.73, -87.4, -103.9, -104.1};
  for (int64_t bits = 1; bits < UINT32_MAX; bits += 40009)
    inputs.push_back(wordToFloat(bits));
  const Array x(F32, inputs);
  for (Arith arith : {Arith::Exp, Arith::Log}) {
    Array y = x;
    sim::combineLine(arith, F32, y.bytes.data(), x.bytes.data(), x.bytes.data(), std::ssize(inputs));
    double worst = 0;
    for (int64_t i = 0; i < std::ssize(inputs); ++i)
      worst = std::max(worst, errorOf(y[i], arith == Arith::Exp ? std::exp(x[i]) : std::log(x[i])));
    CHECK(worst < 2);
  }
}

TEST_CASE("the vector forms of f16 agree with the compiler's") {
  int wrong = 0;
  for (uint32_t half = 0; half <= UINT16_MAX; ++half) {
    const float value = f16ToFloat(half);
    if (std::isnan(value)) {
      wrong += !std::isnan(sim::F16Lane::widen(half)) || !std::isnan(f16ToFloat(sim::F16Lane::narrow(value)));
      continue;
    }
    wrong += floatToWord(sim::F16Lane::widen(half)) != floatToWord(value);
    const float tie =
        (half & 0x7FFF) >= 0x7BFF ? std::copysign(65520.0F, value) : (value + f16ToFloat(half + 1)) / 2;
    for (float near : {value, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)})
      wrong += sim::F16Lane::narrow(near) != floatToF16(near);
  }
  CHECK(wrong == 0);
}

TEST_CASE("conversions round and saturate at the edges") {
  using enum RoundMode;
  CHECK(converted(2049, F32, F16, Rint) == 2048);
  CHECK(converted(2049, F32, F16, Round) == 2050);
  CHECK(converted(-2049, F32, F16, Floor) == -2050);
  CHECK(converted(-2051.5, F32, F16, Ceil) == -2050);
  CHECK(converted(1e6, F32, F16, Trunc) == 65504);
  CHECK(converted(1e6, F32, F16, Round) == INFINITY);
  CHECK(converted(1e-10, F32, F16, Ceil) == 0x1p-24);
  CHECK(converted(259.5, F32, BF16, Trunc) == 258);
  CHECK(converted(16777217, I32, F32, Ceil) == 16777218);
  CHECK(converted(0x1.fffffep-2, F32, I32, Round) == 0);
  CHECK(converted(3e9, F32, I32, Trunc) == INT32_MAX);
  CHECK(converted(NAN, F32, I32, Trunc) == 0);
  CHECK(converted(-300, F16, I8, Rint) == -128);
  CHECK(converted(-3, F16, U8, Rint) == 0);
  CHECK(converted(65539, I32, I16, Rint) == 3);
  CHECK(converted(65539, I32, I16, Rint, true) == INT16_MAX);
}

TEST_CASE("a damaged image is refused or runs, and never crashes") {
  std::minstd_rand random(7);
  int refused = 0;
  for (Opcode op :
       {Opcode::RowExpandDiv, Opcode::Gather, Opcode::Select, Opcode::Transpose, Opcode::MatmulAcc}) {
    Case test = casesFor(op).front();
    const DeviceCode code = encode(test.kernel.program());
    REQUIRE(encode(decode(code)).image == code.image);
    for (int trial = 0; trial < 200; ++trial) {
      DeviceCode damaged = code;
      damaged.image[random() % code.image.size()] ^= 1 << random() % 8;
      const Diagnostic failure = diagnosticOf([&] { launch(damaged, test.buffers); });
      refused += failure.code == ErrorCode::BadModule;
      REQUIRE((failure.message.empty() || failure.code == ErrorCode::BadModule ||
               failure.code == ErrorCode::Hazard));
    }
  }
  CHECK(refused > 300);
}
