#include "Compile.h"

#include <catch2/catch.hpp>

using namespace ptoc;

namespace {

std::string repeated(const std::string &text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i)
    all += text;
  return all;
}

std::string nested(const std::string &open, const std::string &inside, const std::string &close, int depth) {
  return repeated(open, depth) + inside + repeated(close, depth);
}

/// The helpers h0 to h`count`; in `body`, `@` is the one before.
std::string helpers(const std::string &body, int count) {
  std::string text = "def h0(a) { return a }\n";
  for (int i = 1; i <= count; ++i) {
    text += "def h" + std::to_string(i) + "(a) { ";
    for (char c : body)
      text += c == '@' ? "h" + std::to_string(i - 1) : std::string(1, c);
    text += " }\n";
  }
  return text;
}

std::string constantChain(int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += "const C" + std::to_string(i) + " = C" + std::to_string(i + 1) + "\n";
  return text + "const C" + std::to_string(count) + " = 1\n";
}

} // namespace

TEST_CASE("a program past a limit gets one diagnostic") {
  const std::string text = GENERATE(
      kernelWith("y[:] = x") + std::string(16 << 20, ' '),
      kernelWith("y[:] = " + nested("(", "x", ")", 100'000)), kernelWith("a = " + nested("[", "1", "]", 300)),
      kernelWith("y[:] = " + repeated("-", 100'000) + "x"), kernelWith("y[:] = x" + repeated("[:]", 100'000)),
      kernelWith("a = 1" + repeated(" < 2 > 1", 10'000)),
      kernelWith(nested("if n > 0 { ", "y[:] = x", " }", 300)),
      kernelWith(repeated("if n > 0 { } else ", 10'000) + "{ }"),
      helpers("return @(a)", 300) + kernelWith("y[:] = h300(x)"),
      helpers("return " + nested("abs(", "@(a)", ")", 200), 200) + kernelWith("y[:] = h200(x)"),
      helpers(nested("for i in loop(2) { ", "@(a)", " }", 100), 3) + kernelWith("h3(x)"),
      helpers("return @(@(a))", 60) + kernelWith("y[:] = h60(1)"),
      constantChain(1000) + kernelWith("y[:] = x"),
      kernelWith("for i in range(-9223372036854775808, 9223372036854775807) { }"),
      kernelWith(nested("for i in range(1000) { ", "y[:] = y + x", " }", 3)),
      kernelWith(nested("for i, c in loop_unroll(n, unroll_list=[4, 2]) { ", "y[:] = x", " }", 30)),
      kernelWith(nested("for i in range(100000) { ", "", " }", 2)),
      kernelWith("a = [1]\nfor i in range(100) { a = a + a }"),
      kernelWith("a = [1]\nfor i in range(1000) { a = [a] }"));
  INFO(text.substr(0, 200));
  CHECK(Compiled(text).codes() == "F00007");
}

TEST_CASE("a large program within the limits compiles") {
  const std::string text =
      GENERATE(kernelWith("y[:] = " + nested("(x + ", "x", ")", 250)),
               kernelWith("y[:] = x" + repeated(" + x", 10'000)),
               kernelWith(nested("if n > 0 { ", "y[:] = x", " }", 250)),
               helpers("return @(a)", 250) + kernelWith("y[:] = h250(x)"),
               kernelWith("a = []\nfor i in range(100000) { a = a + [i] }\ny[:] = a[-1]"));
  INFO(text.substr(0, 200));
  CHECK(Compiled(text).report().empty());
}

TEST_CASE("scalars stay small however long they are worked on") {
  const Compiled compiled(
      kernelWith("s = n\nv = x\n"
                 "for i in range(300) { s = max(s * s, i) % n; v = view(v, [8], [s]) + x }\n"
                 "y[:] = v"));
  REQUIRE(compiled.program);
  uint32_t largest = 0;
  walk(compiled.program->kernels.front()->body,
       [&](Op &op) { forEachSym(op, [&](Sym &scalar) { largest = std::max(largest, scalar.treeSize()); }); });
  CHECK(largest < 1000);
}

TEST_CASE("errors stop at twenty") {
  const Compiled compiled(kernelWith(repeated("a = z\n", 100)));
  CHECK(compiled.diagnostics.all().size() == 20);
  CHECK_THAT(compiled.report(), Catch::Contains("stopping after 20 errors"));
}
