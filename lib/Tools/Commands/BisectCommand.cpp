#include "Support/Console.h"
#include "Support/OutputFile.h"
#include "Tools/Bisect/BisectJudge.h"
#include "Tools/Bisect/Reports.h"
#include "Tools/Commands/Commands.h"
#include "Tools/Commands/Lowering.h"
#include "Tools/Launch/Launchable.h"

#include <filesystem>
#include <iostream>

namespace ptoc {
namespace {

using namespace bisect;

BuildOptions withSwitch(BuildOptions options, const Suspect &suspect) {
  options.target.insertSyncDebug |= suspect.verdict == nameOf(InjectedFault::Sync);
  options.passes.noGmReuse |= suspect.verdict == nameOf(InjectedFault::GmReuse);
  if (suspect.verdict == nameOf(InjectedFault::Stitch))
    options.stitchMax = 1;
  return options;
}

void checkUsage(const Input &input, const LaunchOptions &launch, const BisectOptions &bisect,
                Session &session) {
  if (input.kind == Input::Kind::Module)
    throw Error(ErrorCode::BadUsage,
                "bisect needs the source, but '" + input.name + "' is a compiled module");
  if (!launch.outputs.empty() || !launch.statsFile.empty() || !launch.traceFile.empty() || launch.profile ||
      launch.settings.device.estimate)
    throw Error({.code = ErrorCode::BadUsage,
                 .message =
                     "bisect only judges its runs, so it cannot take --out, --stats, --trace, --profile "
                     "or --estimate",
                 .fix = "use 'ptoc run' for those"});
  if (launch.ranks > 1)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "bisect runs on one rank",
                 .fix = "leave out --ranks, or have it judge a command that starts the ranks"});
  if (bisect.command.empty())
    return;
  if (bisect.command.front().empty())
    throw Error(ErrorCode::BadUsage, "the name of the command is empty");
  if (llvm::none_of(bisect.command, [](llvm::StringRef word) { return word.contains("{}"); }))
    session.diagnostics.warn({.code = ErrorCode::BadUsage,
                              .message = "the command has no {}, so it does not see the builds",
                              .fix = "write {} where it takes the binary"});
  if (!bisect.launchWords.empty())
    session.diagnostics.warn(
        {.code = ErrorCode::BadUsage,
         .message = "'" + bisect.launchWords.front() + "' has no effect: the command launches the binary",
         .fix = "move the launch options into the command"});
}

class Bisector {
public:
  Bisector(const BuildOptions &options, const LaunchOptions &launch, const BisectOptions &bisect,
           const Input &input, Session &session)
      : options(options), launch(launch), bisect(bisect), input(input), session(session) {}

  Bisection run(std::ostream &console) {
    const std::string unchanged = build(Suspects[0]);
    BisectJudge judge(input, options, launch, bisect, folder, session, session.log());
    Bisection bisection{input.name, judge.name(), launch.settings.device.seed};
    Table table(console);
    for (const Suspect &suspect : Suspects) {
      const bool isBaseline = bisection.trials.empty();
      const std::string bytes = isBaseline ? unchanged : build(suspect);
      // A name of its own, in case a process of the last trial still runs its binary.
      const std::string binary = folder.path("build" + std::to_string(bisection.trials.size()));
      writeWholeFile(binary, bytes, true);
      Trial &trial = bisection.trials.emplace_back(Trial{&suspect, isBaseline || bytes != unchanged});
      runTrial(trial, binary, judge, table);
      if (trial.failed() == 0)
        break;
    }
    return bisection;
  }

private:
  std::string build(const Suspect &suspect) {
    const BuildOptions changed = withSwitch(options, suspect);
    Compilation compilation(input, changed, session);
    lower(compilation, input, changed, std::nullopt, session);
    const Module module = buildModuleFor(launch.device, compilation);
    reportTimes(compilation, options, session);
    return makeLaunchable(launcherStub(), module);
  }

  void runTrial(Trial &trial, const std::string &binary, BisectJudge &judge, Table &table) {
    session.begin("the bisection");
    while (trial.runs < bisect.runs) {
      const uint64_t seed = (launch.settings.device.seed + trial.runs++) & INT64_MAX;
      const std::optional<std::string> failure = judge.findFailure(binary, seed);
      if (failure && trial.failed() == 0)
        trial.firstFailure = *failure;
      if (failure)
        trial.failedSeeds.push_back(seed);
      table.update(trial, !failure, bisect.runs);
    }
  }

  const BuildOptions &options;
  const LaunchOptions &launch;
  const BisectOptions &bisect;
  const Input &input;
  Session &session;
  const TemporaryFolder folder;
};

} // namespace

void bisectCommand(BuildOptions options, const LaunchOptions &launch, const BisectOptions &bisect,
                   Session &session) {
  options.keepsSourceText = true; // The builds are only for this command to run.
  options.stitchMax = launch.settings.stitchMax;
  const Input input = openInput(options.input, session);
  checkUsage(input, launch, bisect, session);
  if (!bisect.report.empty()) {
    // The files of `--in` and `--expect` are safe, as they hold tensors.
    claimOutput(bisect.report, session);
    for (const std::string &word : bisect.command)
      if (std::error_code ignored; std::filesystem::is_regular_file(word, ignored))
        session.files.addInput(word);
    std::ignore = OutputFile(bisect.report); // A path that cannot work is refused before the runs.
  }

  std::ostream &console = isStandardOutput(bisect.report) ? std::cerr : std::cout;
  const Bisection bisection = Bisector(options, launch, bisect, input, session).run(console);
  flushConsole(console << summaryOf(bisection));
  if (!bisect.report.empty())
    writeWholeFile(bisect.report, jsonOf(bisection));
  if (bisection.isUnresolved())
    throw AlreadyReported(exitStatusOf(ErrorCode::Mismatch));
}

} // namespace ptoc
