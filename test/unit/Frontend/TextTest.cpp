#include "IR/Text.h"
#include "Compile.h"

#include <catch2/catch.hpp>

#include <random>

using namespace ptoc;
using Catch::Contains;

namespace {

constexpr std::string_view Clean = "const N = 8\n"
                                   "kernel k(x: f32[N],\n"
                                   "         out y: f32[N]) {\n"
                                   "  if N > 4 { a = x }\n"
                                   "  else { a = -x }\n"
                                   "  y[:] = maximum(a, 0.0)\n"
                                   "}\n";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string graphOf(std::string_view text) {
  const Compiled compiled(text);
  return compiled.program ? printBare(*compiled.program->kernels.front()) : compiled.report();
}

std::string asUtf16(std::string_view text) {
  std::string wide;
  for (char c : text)
    wide += {c, '\0'};
  return wide;
}

} // namespace

TEST_CASE("a file as people save it means what a clean one does") {
  const std::string text = GENERATE(
      replaced(Clean, "\n", "\r\n"), replaced(Clean, "\n", "\r"), "\xEF\xBB\xBF" + std::string(Clean),
      replaced(Clean, " ", "\t"), replaced(Clean, "\n", "  # 逐行计算，（注释）\n"),
      replaced(Clean, "\n", "\n\n \n"), replaced(Clean, ") {", ",)\n{"), replaced(Clean, "] = ", "] = \\\n"),
      std::string(Clean.substr(0, Clean.size() - 1)));
  INFO(text);
  REQUIRE(Compiled(text).program);
  CHECK(graphOf(text) == graphOf(Clean));
}

TEST_CASE("lines and columns do not depend on line endings, a byte order mark or the script") {
  const std::string ending = GENERATE("\n", "\r\n", "\r");
  const std::string text = "\xEF\xBB\xBF" + kernelWith("\nset_semantic_label(\"中文\"); y[:] = z");
  CHECK_THAT(Compiled(replaced(text, "\n", ending)).report(),
             Contains("test.pto:3:34: error: F00004") && !Contains("\r"));
}

TEST_CASE("other encodings and lookalike characters are named") {
  const auto [text, wanted] = GENERATE(table<std::string, std::string>({
      {"\xFF\xFE" + asUtf16(Clean), "1:1: error: F00001 BAD_TEXT: this file is UTF-16"},
      {asUtf16(Clean), "UTF-16"},
      {replaced(Clean, "= 8", "= 8 # \xD6\xD0\xCE\xC4"),
       "1:15: error: F00001 BAD_TEXT: byte 0xD6 is not UTF-8; the file may be in GBK"},
      {replaced(Clean, "maximum(", "maximum（"), "'（' (U+FF08) is full-width punctuation"},
      {replaced(Clean, "y[:]", "y[：]"), "write the ASCII ':'"},
      {replaced(Clean, "const ", "const\u00A0"),
       "1:6: error: F00001 BAD_TEXT: U+00A0 is a non-breaking space"},
      {replaced(Clean, "const ", "const\u3000"), "a full-width space"},
      {replaced(Clean, "const ", "const \u200B"), "an invisible character"},
      {replaced(Clean, "-x", "\u2212x"), "a typographic minus sign"},
      {kernelWith("set_semantic_label(“标签”)\ny[:] = x"), "quotation mark"},
      {kernelWith("总和 = x\ny[:] = x"), "names are ASCII"},
      {kernelWith("\"\"\"Adds.\nMore.\"\"\"\ny[:] = x"), "there are no docstrings"},
  }));
  const Compiled compiled(text);
  CHECK_THAT(compiled.report(), Contains(wanted));
  CHECK(compiled.codes() == "F00001");
}

TEST_CASE("a damaged program gives a valid graph or a located error") {
  const std::string original =
      "def f(a, b=2) { return a * b, [a] }\n"
      "kernel k(x: f16[T, 8], ids: i32[T], n: int, inout y: f16[T, 8]) {\n"
      "  for t, m in loop_unroll(T, unroll_list=[4]) {\n"
      "    a, b = f(view(x, [m, 8], [t, 0], valid_shape=[n, 8]))\n"
      "    if t < n and ids[t] > 0 { y[t:t + m, ...] = softmax(a, -1) } else { y[0, 1] = 2 }\n"
      "    index_add_(y, 0, ids[t:t + 2], reshape(concat(b + b, 1), [2, -1])[:, :8])\n"
      "  }\n"
      "}\n";
  REQUIRE(Compiled(original).program);
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = original;
    const size_t at = random() % text.size(), removed = random() % 4, from = random() % text.size();
    text.replace(at, removed, original.substr(from, random() % 4));
    INFO(text);
    const Compiled compiled(text);
    REQUIRE((compiled.program == nullptr) == compiled.diagnostics.hasErrors());
    for (const Diagnostic &diagnostic : compiled.diagnostics.all()) {
      REQUIRE(diagnostic.code != ErrorCode::CompilerBug);
      REQUIRE(diagnostic.where.line > 0);
    }
  }
}
