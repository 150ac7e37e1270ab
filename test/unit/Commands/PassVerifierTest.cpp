// Real pipelines, in which one pass is made to go wrong.
#include "Tools/Verify/PassVerifier.h"

#include "Compiler/Targets.h"
#include "Frontend/Frontend.h"
#include "IR/OpViews.h"
#include "Passes/Pipeline.h"
#include "Target/Ascend/Instr.h"
#include "Tools/Commands/Session.h"
#include "Tools/Launch/Inputs.h"
#include "Tools/Verify/ReferenceExecutor.h"

#include <catch2/catch.hpp>

#include <sstream>

using namespace ptoc;
using Catch::Contains;

namespace {

using Damage = std::function<void(Program &)>;

constexpr const char *Vectors = R"(kernel k(x: f32[8, 64], out y: f32[8, 64]) {
  t = tensor([8, 64], f32)
  t[0:4] = x[0:4] * x[4:8]
  for i in loop(1, 8) {
    t[i:i + 1] = t[i:i + 1] + t[i - 1:i]
  }
  y[:] = t
})";

constexpr const char *MixedTask = R"(kernel k(q: f16[768, 16], w: f16[16, 16], out y: f32[768, 16]) {
  for t in loop(0, 768, 16) {
    y[t:t + 16] = matmul(cast(abs(matmul(q[t:t + 16], w, f32)), f16), w, f32)
  }
})";

struct Trial {
  explicit Trial(const char *target) { options = {.input = "k.pto", .target = {.name = target}}; }

  std::vector<std::string> passNames() const {
    std::vector<std::string> names;
    const auto backend = createBackend(options.target, "");
    for (const Pass &pass : standardPipeline(*backend))
      names.push_back(pass.name.str());
    return names;
  }

  /// Gives the exit status.
  int run(const char *source, const std::string &culprit, const Damage &damage) {
    const auto backend = createBackend(options.target, "");
    const auto careful = createBackend({.name = options.target.name, .insertSyncDebug = true}, "");
    PassesOnTrial passes{options, standardPipeline(*backend), standardPipeline(*careful), *backend};
    for (Pipeline *pipeline : {&passes.pipeline, &passes.finishing})
      for (Pass &pass : *pipeline)
        if (pass.name == culprit && (pipeline == &passes.pipeline || culprit != "insert-sync"))
          pass.run = [&damage, run = pass.run](Program &program, Diagnostics &diagnostics) {
            run(program, diagnostics);
            damage(program);
          };
    return session.run([&] {
      const auto program = compileText("k.pto", source, {}, session.diagnostics);
      const Signature signature = signaturesOf(*program).front();
      Arguments arguments(signature);
      const launch::Tensors tensors = launch::readInputs(
          {.randomInputs = true}, launch::findSources({}, launch::FileRole::Input, signature),
          std::vector(signature.parameters.size(), true), arguments);
      Oracle oracle(*program, arguments, {});
      verifyPasses(passes, *program, 0, oracle, {.device = {.threads = 1}}, session, report);
    });
  }

  CompileOptions options;
  std::ostringstream log, report;
  Session session{log, false, {"ptoc"}};
};

void forEachRegion(Program &program, llvm::function_ref<void(Region &)> visit) {
  for (const auto *functions : {&program.kernels, &program.blocks})
    for (const auto &function : *functions)
      walkRegions(function->body, visit);
}

Damage changing(const std::function<void(Op &)> &change) {
  return [change](Program &program) {
    forEachRegion(program, [&](Region &region) {
      for (Op *op : region)
        change(*op);
    });
  };
}

Damage erasing(const std::function<bool(const Op *)> &isVictim) {
  return [isVictim](Program &program) {
    forEachRegion(program, [&](Region &region) { std::erase_if(region, isVictim); });
  };
}

void addInsteadOfMultiplying(Op &op) {
  if (op.kind == OpKind::Mul)
    op.kind = OpKind::Add;
  if (ascend::opcodeOf(op) == isa::Opcode::Mul)
    op.set(attr::instruction(ascend::kindOf(isa::Opcode::Add)));
}

std::string accusationOf(const std::string &pass) { return "the pass '" + pass + "' is the first to change"; }

} // namespace

TEST_CASE("sound passes are not blamed") {
  Trial trial(GENERATE("a2a3", "a5", "host"));
  CHECK(trial.run(GENERATE(Vectors, MixedTask), "", {}) == 0);
  CHECK(trial.log.str().empty());
  for (const std::string &pass : trial.passNames())
    CHECK_THAT("\n" + trial.report.str(), Contains("\n" + pass + " "));
}

TEST_CASE("whichever pass changes a result is blamed") {
  const char *target = GENERATE("a2a3", "a5", "host");
  for (const std::string &pass : Trial(target).passNames()) {
    CAPTURE(target, pass);
    Trial trial(target);
    CHECK(trial.run(Vectors, pass, changing(addInsteadOfMultiplying)) == 3);
    const std::string log = trial.log.str();
    CHECK_THAT(log, Contains("elements of 'y' differ"));
    if (pass == "legalize" || pass == "select-instructions" || pass == "place")
      CHECK_THAT(log, Contains("'" + pass + "'") && Contains("can only be judged together"));
    else
      CHECK_THAT(log, Contains(accusationOf(pass)) && Contains("--print-before=" + pass));
  }
}

TEST_CASE("a false claim is blamed on the pass that makes it, not on one that relies on it") {
  const auto [pass, damage, symptom] = GENERATE(table<std::string, Damage, std::string>({
      {"drop-zero-fills", changing([](Op &op) { op.unset(attr::zero); }), "nan"},
      {"independent-loops", changing([](Op &op) {
         if (op.kind == OpKind::For)
           op.set(attr::independent(true));
       }),
       "differ"},
      {"tile", erasing([](const Op *op) { return op->kind == OpKind::Touch && TouchOp(op).write(); }),
       "no 'touch' of its task covers"},
      {"form-nests", changing([](Op &op) {
         if (op.kind == OpKind::Load)
           op.set(attr::offset(StridedOp(op).offset() + 1));
       }),
       "of a buffer of 2048"},
      {"insert-sync", erasing([](const Op *op) { return ascend::opcodeOf(*op) == isa::Opcode::WaitFlag; }),
       "--insert-sync-debug"},
  }));
  Trial trial("a2a3");
  CHECK(trial.run(Vectors, pass, damage) == 3);
  CHECK_THAT(trial.log.str(), Contains(accusationOf(pass)) && Contains(symptom));
}

TEST_CASE("the cores of a mixed task are ordered by their flags alone") {
  const auto [kind, symptom] =
      GENERATE(table<OpKind, std::string>({{OpKind::Await, "nan"}, {OpKind::Signal, "waits for ever"}}));
  const std::string pass = GENERATE("form-mixed-tasks", "split-mixed-tasks");
  Trial trial("a2a3");
  CHECK(trial.run(MixedTask, pass, erasing([kind = kind](const Op *op) { return op->kind == kind; })) == 3);
  CHECK_THAT(trial.log.str(), Contains(accusationOf(pass)) && Contains(symptom));
}
