#include "Recording.h"

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;

TEST_CASE("A loop that only checks names its first failing trip") {
  const int64_t trips = GENERATE(5, 9, 256, 1000);
  OneTensor k;
  const Reg element = k.newRegister(), isZero = k.newRegister();
  const Body body = {k.loop(k.i, trips,
                            {{ReadScalar{element, 0, DType::I32, k.i}},
                             {ScalarInstr{ScalarOp::Equal, isZero, element, k.constant(0)}},
                             {Check{isZero, ErrorCode::AssertionFailed, "trip {}.", {k.i}}}})};
  auto *elements = reinterpret_cast<int32_t *>(k.memory.data());

  elements[trips] = 1;
  CHECK(errorOf([&] { k.launch(body); }) == "no error");
  for (const int64_t bad : {trips - 1, trips / 2, int64_t{0}}) {
    elements[bad] = 1;
    CHECK_THAT(errorOf([&] { k.launch(body); }), Catch::Contains("trip " + std::to_string(bad) + "."));
  }
}
