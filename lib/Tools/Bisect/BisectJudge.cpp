#include "Tools/Bisect/BisectJudge.h"

#include "Tools/Launch/Launch.h"
#include "Tools/Verify/ReferenceExecutor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

namespace ptoc {
namespace {

/// Of a command that is too talkative, the end says most.
constexpr size_t LongestOutput = 8 << 10;

std::string replaced(llvm::StringRef text, llvm::StringRef part, llvm::StringRef with) {
  llvm::SmallVector<llvm::StringRef> pieces;
  text.split(pieces, part);
  return llvm::join(pieces, with);
}

/// Keeps a kernel's `print` out of the table and the report.
struct QuietExecutor : Executor {
  explicit QuietExecutor(std::unique_ptr<Executor> inner) : inner(std::move(inner)) {}

  std::vector<Signature> signatures() const override { return inner->signatures(); }
  bool isComparedElsewhere() const override { return true; } // Its outputs are what every run is held to.
  LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &) override {
    return inner->launch(kernel, arguments, {});
  }

  std::unique_ptr<Executor> inner;
};

struct Outcome {
  int status; ///< Negative if it was killed.
  std::string output;
};

Outcome runWithSeed(const std::vector<std::string> &command, uint64_t seed, unsigned timeoutSeconds,
                    const TemporaryFolder &folder) {
  const std::string seedVariable = "PTOC_SEED=" + std::to_string(seed);
  std::vector<llvm::StringRef> environment = {seedVariable};
  for (char **variable = environ; *variable; ++variable)
    if (!llvm::StringRef(*variable).starts_with("PTOC_SEED="))
      environment.emplace_back(*variable);

  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command.front());
  const std::string log = folder.write("log", "");
  std::string problem = "it is not on PATH";
  const int status =
      program ? llvm::sys::ExecuteAndWait(*program,
                                          llvm::SmallVector<llvm::StringRef>(command.begin(), command.end()),
                                          environment, {"", log, log}, timeoutSeconds, 0, &problem)
              : -1;
  std::string output = llvm::StringRef(folder.read("log")).take_back(LongestOutput).str();
  // That includes the statuses 126 and 127, with which a shell says the same.
  if (status == -1) {
    Diagnostic diagnostic{ErrorCode::ToolFailed,
                          "cannot run '" + command.front() +
                              (output.empty() ? "': " : "', or a program that it starts: ") + problem};
    if (!output.empty())
      diagnostic.notes.push_back({{}, "it said:\n" + llvm::StringRef(output).rtrim().str()});
    throw Error(std::move(diagnostic));
  }
  if (status < 0)
    output += "(" + llvm::StringRef(problem).rtrim(": ").str() + ")\n";
  else if (output.empty())
    output = "(exit status " + std::to_string(status) + ")\n";
  return {status, std::move(output)};
}

bool isAboutSetting(llvm::StringRef output) {
  using enum ErrorCode;
  return llvm::any_of(std::array{BadUsage, FileAccess, ToolFailed, BadArgument, BadTensorFile,
                                 DeviceUnavailable, OutOfMemory},
                      [&](ErrorCode code) { return output.contains("error: " + std::string(codeOf(code))); });
}

} // namespace

BisectJudge::BisectJudge(const Input &input, const CompileOptions &options, const LaunchOptions &launch,
                         const BisectOptions &bisect, const TemporaryFolder &folder, Context &context,
                         std::ostream &log)
    : input(input), options(options), launch(launch), bisect(bisect), folder(folder), context(context),
      log(log) {
  if (bisect.command.empty() && launch.expectations.empty())
    runReference();
}

const char *BisectJudge::name() const {
  return !bisect.command.empty() ? "command" : launch.expectations.empty() ? "reference" : "expect";
}

void BisectJudge::runReference() {
  if (std::exchange(hasRunReference, true))
    return;
  const Compilation untouched(input, options, context);
  if (untouched.program().stage != Stage::Tensor)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "the reference cannot judge a graph that is past the Tensor stage",
                 .fix = "give --expect, or a test of your own after --"});
  const LaunchOptions once{.kernel = launch.kernel,
                           .inputs = launch.inputs,
                           .scalars = launch.scalars,
                           .outputs = {expectedFile},
                           .randomInputs = launch.randomInputs,
                           .without = launch.without};
  context.begin("the reference");
  QuietExecutor reference(createReferenceExecutor(untouched.program(), false, context));
  runLaunch(once, reference);
}

std::vector<std::string> BisectJudge::commandFor(const std::string &binary) const {
  std::vector<std::string> command;
  for (const std::string &word : bisect.command)
    command.push_back(replaced(word, "{}", binary));
  if (!command.empty())
    return command;
  command = {binary, "--out=/dev/null"};
  llvm::append_range(command, bisect.launchWords);
  if (launch.expectations.empty())
    command.push_back("--expect=" + expectedFile);
  return command;
}

void BisectJudge::requireInputsInnocent(int status, const std::string &output) {
  if (isAboutSetting(output) || (input.kind != Input::Kind::Source && !launch.expectations.empty())) {
    log << output;
    throw AlreadyReported(status);
  }
  // One of the program's checks has failed. A fault can do that, but not on the reference.
  runReference();
}

std::optional<std::string> BisectJudge::findFailure(const std::string &binary, uint64_t seed) {
  const auto [status, output] = runWithSeed(commandFor(binary), seed, bisect.timeoutSeconds, folder);
  if (status == 0)
    return std::nullopt;
  if (bisect.command.empty() && status > 0 && status != exitStatusOf(ErrorCode::Mismatch))
    requireInputsInnocent(status, output);
  return replaced(output, "'" + expectedFile + "'", "the reference");
}

} // namespace ptoc
