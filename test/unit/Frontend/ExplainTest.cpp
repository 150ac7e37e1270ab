#include "Frontend/Explain.h"
#include "Compile.h"
#include "Support/InputFile.h"
#include "Support/OutputFile.h"

#include <catch2/catch.hpp>

using namespace ptoc;

// Tests run from the root of the project.
constexpr const char *PagePath = "docs/errors.md";

TEST_CASE("each wrong example gets its own code, and each right one compiles") {
  for (ErrorCode code : AllErrorCodes) {
    const Explanation &entry = explanationOf(code);
    INFO(explain(code));
    CHECK(!entry.cause.empty());
    REQUIRE(entry.wrong.empty() == entry.right.empty());
    if (entry.wrong.empty())
      continue;
    CHECK(Compiled(entry.right).report().empty());
    // The passes give the warnings; a lit test has those.
    CHECK(Compiled(entry.wrong).codes() == (entry.cause.starts_with("A warning") ? "" : codeOf(code)));
  }
}

TEST_CASE("docs/errors.md is the table of explanations") {
  INFO("to rewrite the page, run: build/unit/unit-Frontend [update]");
  InputFile page(PagePath);
  CHECK(page.read(0, page.size()) == errorsPage());
}

TEST_CASE("rewrite docs/errors.md", "[.update]") { REQUIRE_NOTHROW(writeWholeFile(PagePath, errorsPage())); }
