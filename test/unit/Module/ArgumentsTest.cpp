#include "TestKernel.h"

using namespace ptoc;
using namespace ptoc::test;
using Catch::Contains;
using Shape = std::vector<int64_t>;

namespace {

/// k(x: f32[N, 8], w: f32[N], n: int, out y: f32[N * n, M])
Signature sampleSignature() {
  using enum ParameterKind;
  TestKernel k({{"x", In}, {"w", In}, {"n", Int}, {"y", Out}}, {"N", "M"});
  const Reg rows = k.newRegister();
  k.signature.code.push_back({ScalarOp::Mul, rows, k["N"], k["n"]});
  k.setShape("x", {k["N"], k.constant(8)});
  k.setShape("w", {k["N"]});
  k.setShape("y", {rows, k["M"]});
  k.signature.parameters[3].shape[0].text = "N*n";
  return k.signature;
}

struct Binding {
  static constexpr Reg X = 0, W = 1, Factor = 2, Y = 3, N = 4, M = 5;

  Binding() {
    arguments.setShape(X, Shape{5, 8});
    arguments.setScalar(Factor, 3);
  }
  std::string error() {
    return errorOf([&] { arguments.bind(); });
  }

  Signature signature = sampleSignature();
  Arguments arguments{signature};
};

} // namespace

TEST_CASE_METHOD(Binding, "a signature reads as it was declared") {
  CHECK(signature.text() == "k(x: f32[N, 8], w: f32[N], n: int, out y: f32[N*n, M])");
}

TEST_CASE_METHOD(Binding, "sizes come from inputs and explicit values, and give the other shapes") {
  arguments.setScalar(M, 2);
  arguments.bind();
  CHECK(arguments.scalars()[N] == 5);
  CHECK(arguments.tensor(W).shape == Shape{5});
  CHECK(arguments.tensor(Y).shape == Shape{15, 2});
  CHECK(arguments.tensor(Y).bytes == 120);
}

TEST_CASE_METHOD(Binding, "a size can come from an output, and can be 0") {
  arguments.setShape(Y, Shape{15, 0});
  arguments.bind();
  CHECK(arguments.scalars()[M] == 0);
  CHECK(arguments.tensor(Y).bytes == 0);
}

TEST_CASE_METHOD(Binding, "clearing forgets the sizes") {
  arguments.setScalar(M, 2);
  arguments.bind();
  arguments.clear();
  arguments.setShape(W, Shape{7});
  arguments.setScalar(Factor, 1);
  CHECK_THAT(error(), Contains("k.pto:4:1") && Contains("no input gives the dynamic size 'M'"));
  arguments.setScalar(M, 1);
  arguments.bind();
  CHECK(arguments.tensor(X).shape == Shape{7, 8});
}

TEST_CASE_METHOD(Binding, "a disagreement names the parameter, the axis, both numbers and their origin") {
  arguments.setScalar(M, 2);
  SECTION("between inputs") {
    arguments.setShape(W, Shape{6});
    CHECK_THAT(error(), Contains("k.pto:2:1") && Contains("axis 0 of 'w' is 6") && Contains("needs 5") &&
                            Contains("N is 5, from axis 0 of 'x'"));
  }
  SECTION("with a constant") {
    arguments.setShape(X, Shape{5, 9});
    CHECK_THAT(error(), Contains("axis 1 of 'x' is 9") && Contains("needs 8"));
  }
  SECTION("with an expression") {
    arguments.setShape(Y, Shape{14, 2});
    CHECK_THAT(error(),
               Contains("axis 0 of 'y' is 14") && Contains("needs 15") && Contains("n is 3, as given"));
  }
  SECTION("with an explicit size") {
    arguments.setScalar(N, 4);
    CHECK_THAT(error(), Contains("axis 0 of 'x' is 5") && Contains("N is 4, as given"));
  }
  SECTION("in rank") {
    CHECK_THAT(errorOf([&] { arguments.setShape(X, Shape{40}); }),
               Contains("of rank 1") && Contains("has rank 2"));
  }
}

TEST_CASE_METHOD(Binding, "negative and overflowing sizes are refused") {
  const auto [factor, columns, text] = GENERATE(table<int64_t, int64_t, const char *>({
      {3, -1, "cannot be negative"},
      {-3, 1, "axis 0 of 'y' would be -15"},
      {int64_t{1} << 62, 1, "axis 0 of 'y' overflows"},
      {int64_t{1} << 40, int64_t{1} << 40, "overflows 64 bits"},
  }));
  arguments.setScalar(Factor, factor);
  arguments.setScalar(M, columns);
  CHECK_THAT(error(), Contains(text));
}
