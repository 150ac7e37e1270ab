#include "Compiler/Compile.h"

#include <catch2/catch.hpp>

using namespace ptoc;

TEST_CASE("source in memory becomes a module, or diagnostics") {
  const Input input = inputOf("k.pto", "const N = 8\nkernel k(x: f32[8], out y: f32[N]) { y[:] = x + x }");
  const CompileResult good = compile(input, {});
  REQUIRE(good.module);
  CHECK(good.diagnostics.empty());
  CHECK(good.module->kernels.at(0).signature.text() == "k(x: f32[8], out y: f32[8])");

  const CompileResult bad = compile(input, {.defines = {"N=3"}});
  CHECK_FALSE(bad.module);
  CHECK(bad.diagnostics.at(0).where.line == 2);
  CHECK(compile(input, {.target = {.name = "gpu"}}).diagnostics.at(0).code == ErrorCode::BadUsage);
}

TEST_CASE("an integer input steers if its values can reach an index, a bound or a branch") {
  const auto [body, steers] = GENERATE(table<std::string, bool>({
      {"y[:] = x + cast(n, f32)", false},
      {"y[:] = where(arange(8) < n, x, 0.0)", false},
      {"y[:] = gather(x, 0, argsort(n))", false},
      {"y[:] = gather(x, 0, n)", true},
      {"y[:] = gather(x, 0, cast(cast(n, f32) * 2.0, i32))", true},
      {"y[:] = x + x[n[0] + 1]", true},
      {"for i in loop(n[0]) { y[:] = y + x }", true},
      {"if n[0] > 3 { y[:] = x }", true},
      {"t = tensor([8], i32)\nt[:] = 0\nfor i in loop(3) {\ny[:] = gather(x, 0, t)\nt[:] = n\n}", true},
  }));
  INFO(body);
  const CompileResult result =
      compile(inputOf("k.pto", "kernel k(n: i32[8], x: f32[8], out y: f32[8]) {\n" + body + "\n}"), {});
  INFO((result.module ? "" : result.diagnostics.back().render()));
  REQUIRE(result.module);
  CHECK(result.module->kernels.at(0).signature.parameters.at(0).steers == steers);
}
