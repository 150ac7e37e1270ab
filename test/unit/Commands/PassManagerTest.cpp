#include "Compiler/PassManager.h"

#include "IR/Text.h"
#include "Tools/Commands/Session.h"

#include <catch2/catch.hpp>

#include <csignal>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

using namespace ptoc;
using Catch::Contains;

namespace {

constexpr const char *Graph = R"(graph stage=tensor
kernel @k(in %x: gm f32[8], out %y: gm f32[8]) {
  %0 = read %x : f32[8]
  write %0, %y offset=[0] extent=[8]
})";

/// A compile whose first pass is `culprit`, and whose second does nothing.
struct FaultyCompile {
  int run(const std::function<void(Program &)> &culprit) {
    const Pipeline pipeline = {
        {"culprit", Stage::Tensor, Pass::Optional, "",
         [&](Program &program, Diagnostics &) { culprit(program); }},
        {"bystander", Stage::Tensor, Pass::Optional, "", [](Program &, Diagnostics &) {}}};
    return session.run([&] {
      PassManager(options, session).run(pipeline, "host", *parseGraph("k.ptog", Graph), Stage::Tensor);
    });
  }

  std::ostringstream log;
  Session session{log, false, {"ptoc", "Tom's kernel.pto"}};
  PassOptions options;
};

void eraseFirstOperation(Program &program) {
  Region &body = program.kernels.front()->body;
  body.erase(body.begin());
}

} // namespace

TEST_CASE_METHOD(FaultyCompile, "a stray exception names the pass and how to reproduce it") {
  CHECK(run([](Program &) { throw std::out_of_range("no such key"); }) == 70);
  CHECK_THAT(log.str(), Contains("COMPILER_BUG: the pass 'culprit' failed: no such key"));
  CHECK_THAT(log.str(), Contains("ptoc 'Tom'\\''s kernel.pto' --verify-each\n"));
}

TEST_CASE("the command that reproduces a bug leaves a user's test as it was") {
  std::ostringstream log;
  CHECK(Session(log, false, {"ptoc", "bisect", "k.pto", "--", "./check"}).run([] { compilerBug("oops"); }) ==
        70);
  CHECK_THAT(log.str(), Contains("ptoc bisect k.pto --verify-each -- ./check\n"));
}

TEST_CASE_METHOD(FaultyCompile, "an invalid graph is found at the end, or at once with --verify-each") {
  options.verifyEach = GENERATE(false, true);
  CHECK(run(eraseFirstOperation) == 70);
  CHECK_THAT(log.str(), Contains(options.verifyEach ? "the pass 'culprit' failed: it left an invalid graph"
                                                    : "the pass 'bystander' or an earlier one failed"));
}

TEST_CASE_METHOD(FaultyCompile, "a failure on graph text is the input's") {
  session.distrustGraph("k.ptog");
  CHECK(run([](Program &) { compilerBug("no tile"); }) == 1);
  CHECK_THAT(log.str(),
             Contains("INVALID_GRAPH: the pass 'culprit' cannot work on the graph in 'k.ptog': no tile"));
}

TEST_CASE_METHOD(FaultyCompile, "a pass's own error keeps its code, and follows earlier warnings") {
  const int status = run([&](Program &) {
    session.diagnostics.warn({ErrorCode::ForcedCopy, "a copy"});
    throw Error(ErrorCode::LimitExceeded, "too large");
  });
  CHECK(status == 1);
  CHECK(log.str() == "warning: F40003 FORCED_COPY: a copy\nerror: F00007 LIMIT_EXCEEDED: too large\n");
}

TEST_CASE_METHOD(FaultyCompile, "a crash names the pass") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  if (fork() == 0) {
    dup2(ends[1], STDERR_FILENO);
    session.reportCrashes();
    _exit(run([](Program &) { std::raise(SIGSEGV); }));
  }
  close(ends[1]);
  std::string report(4096, '\0');
  CHECK(read(ends[0], report.data(), report.size()) > 0);
  close(ends[0]);
  int status = 0;
  wait(&status);
  CHECK(WEXITSTATUS(status) == 70);
  CHECK_THAT(report, Contains("the pass 'culprit' failed: it crashed"));
}
