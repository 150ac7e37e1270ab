#include "IR/CheckGm.h"
#include "IR/Text.h"

#include <catch2/catch.hpp>

using namespace ptoc;
using Catch::Contains;

namespace {

/// Gives `%b` the buffer of `%a`, as `reuse-gm` would, and says what the checker makes of that.
std::string verdictOnSharing(const std::string &body, const std::string &sizeOfB = "8") {
  std::string text = "graph stage=execute target=\"host\" after=\"partition\"\n"
                     "kernel @k(size $N, in %x: gm f32[$N]) {\n"
                     "%a = alloc : gm i32[8]\n"
                     "%b = alloc : gm i32[" +
                     sizeOfB + "]\n";
  for (const char step : body) {
    const std::string name = "$v" + std::to_string(text.size());
    text += step == '('   ? "for " + name + " start=0 stop=$N step=1 {\n"
            : step == ')' ? "}\n"
                          : "load_scalar " + name + " %" + step + " offset=0 dtype=\"i32\"\n";
  }
  const std::unique_ptr<Program> program = parseGraph("k.ptog", text + "}\n");
  const Function &kernel = *program->kernels[0];
  const GmSharingCheck check(kernel);
  walk(kernel.body,
       [&](Op &op) { std::ranges::replace(op.operands, kernel.body[1]->result, kernel.body[0]->result); });
  try {
    check.verify();
    return "";
  } catch (const Error &error) {
    return error.diagnostic().message;
  }
}

} // namespace

// A letter is a use of that temporary, and brackets are a loop.
TEST_CASE("tensors may share GM only if they are never live together") {
  for (const char *body : {"aabb", "bbaa", "(a)b", "a(b)", "((a))(b)"})
    CHECK(verdictOnSharing(body).empty());
  for (const char *body : {"aba", "abab", "(ab)", "a(ab)", "((a)(b))", "b(a)b"})
    CHECK_THAT(verdictOnSharing(body), Contains("shares its memory with another that is still needed"));
}

TEST_CASE("a tensor must fit the GM that it shares") {
  CHECK(verdictOnSharing("ab", "min($N, 8)").empty());
  CHECK_THAT(verdictOnSharing("ab", "9"), Contains("may be larger"));
  CHECK_THAT(verdictOnSharing("ab", "$N"), Contains("may be larger"));
}
