#include "Tools/Verify/PassVerifier.h"

#include "Compiler/PassManager.h"
#include "Compiler/Targets.h"
#include "IR/Text.h"
#include "Passes/Pipeline.h"
#include "Runtime/Ranks/Communicator.h"
#include "Support/Shell.h"
#include "Target/BuildModule.h"
#include "Tools/Verify/ReferenceExecutor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptoc {
namespace {

using Passes = llvm::ArrayRef<const Pass *>;

/// From this pass on, only the simulator knows what an Ascend block means.
constexpr llvm::StringLiteral FirstDevicePass = "legalize";

std::string listOf(Passes passes) {
  std::string text;
  for (const auto [i, pass] : llvm::enumerate(passes))
    text += (i == 0 ? "'" : i + 1 == passes.size() ? " and '" : ", '") + pass->name.str() + "'";
  return text;
}

void reportLine(std::ostream &report, llvm::StringRef subject, llvm::StringRef outcome) {
  report << llvm::formatv("{0,-20} {1}\n", subject, outcome).str() << std::flush;
}

std::string outcomeOf(const Oracle::Verdict &verdict) {
  return verdict.fault               ? "FAILS"
         : verdict.dependsOnRounding ? "agrees, except where rounding decides"
                                     : "agrees";
}

/// `fault` as a failed comparison, after a sentence that says whose it is.
Diagnostic blamed(const std::string &accusation, Diagnostic fault) {
  const bool isMismatch = std::exchange(fault.code, ErrorCode::Mismatch) == ErrorCode::Mismatch;
  fault.message = accusation +
                  (isMismatch ? ": compared with the reference, " : ": unlike the reference, it fails: ") +
                  fault.message;
  fault.fix.clear();
  return fault;
}

std::string commandToShow(const CompileOptions &options, llvm::StringRef target, llvm::StringRef when,
                          const Pass &pass) {
  std::vector<std::string> words{"ptoc", options.input, "--target=" + target.str()};
  const auto addIf = [&](bool given, const std::string &word) {
    if (given)
      words.push_back(word);
  };
  for (const std::string &define : options.defines)
    words.push_back("-D" + define);
  for (const std::string &folder : options.includeDirs)
    words.push_back("-I" + folder);
  addIf(!options.target.cpu.empty(), "--cpu=" + options.target.cpu);
  addIf(options.target.insertSyncDebug, "--insert-sync-debug");
  addIf(options.passes.noGmReuse, "--no-gm-reuse");
  addIf(!options.passes.disabled.empty(), "--disable-pass=" + llvm::join(options.passes.disabled, ","));
  if (options.passes.list)
    words.push_back("--passes=" + llvm::join(*options.passes.list, ","));
  words.push_back("--print-" + when.str() + "=" + pass.name.str());
  return llvm::join(llvm::map_range(words, quotedForShell), " ") + " --emit=execute -o /dev/null 2> " +
         when.str() + ".ptog";
}

class PassVerifier {
public:
  PassVerifier(const PassesOnTrial &trial, const Program &original, size_t kernel, Oracle &oracle,
               LaunchSettings settings, Context &context, std::ostream &report)
      : trial(trial), originalText(print(original)), kernel(kernel), oracle(oracle),
        settings(std::move(settings)), context(context), report(report),
        passes(selectPasses(trial.pipeline, original, trial.options.passes, std::nullopt)) {}

  void run() {
    const size_t firstOnDevice =
        llvm::find_if(passes, [](const Pass *pass) { return pass->name == FirstDevicePass; }) -
        passes.begin();
    interpretEach(Passes(passes).take_front(firstOnDevice));
    if (firstOnDevice < passes.size())
      simulateEach(firstOnDevice);
  }

private:
  /// Without the header, which names the last pass.
  static std::string contentOf(const Program &program) {
    return llvm::StringRef(print(program)).split('\n').second.str();
  }

  void apply(const Pipeline &pipeline, Passes some, Program &program) const {
    PassOptions options{.list = std::vector<std::string>(), .verifyEach = true};
    for (const Pass *pass : some)
      options.list->push_back(pass->name.str());
    PassManager(options, context).run(pipeline, trial.backend.name(), program, Stage::Execute);
  }

  std::unique_ptr<Program> graphAfter(Passes some) const {
    std::unique_ptr<Program> program = parseGraph(trial.options.input, originalText);
    apply(trial.pipeline, some, *program);
    return program;
  }

  Oracle::Verdict interpreted(const Program &program, const Pass &last) const {
    context.begin("the reference's run of the graph after '" + last.name.str() + "'");
    return oracle.judge(
        [&](const Arguments &arguments) { runOnReference(program, arguments, {.isWary = true}); });
  }

  void interpretEach(Passes some) {
    const std::unique_ptr<Program> program = graphAfter({});
    std::string content = contentOf(*program);
    for (const Pass *pass : some) {
      apply(trial.pipeline, pass, *program);
      if (std::string before = std::exchange(content, contentOf(*program)); before == content) {
        reportLine(report, pass->name, "changes nothing");
        continue;
      }
      const Oracle::Verdict verdict = interpreted(*program, *pass);
      reportLine(report, pass->name, outcomeOf(verdict));
      if (verdict.fault)
        throw Error(blameOn(pass, *verdict.fault));
    }
  }

  std::vector<const Pass *> requiredFrom(size_t first) const {
    std::vector<const Pass *> required;
    llvm::copy_if(Passes(passes).drop_front(first), std::back_inserter(required),
                  [](const Pass *pass) { return pass->need == Pass::Required; });
    return required;
  }

  /// Runs the graph after the first `count` passes, finished with only those that are required. Gives nothing
  /// if that is the graph that ran last.
  std::optional<Oracle::Verdict> simulated(size_t count) {
    const std::unique_ptr<Program> program = graphAfter(Passes(passes).take_front(count));
    apply(trial.finishing, requiredFrom(count), *program);
    if (std::string before = std::exchange(lastSimulated, contentOf(*program)); before == lastSimulated)
      return std::nullopt;
    context.begin("the simulator's run of the graph after '" + passes[count - 1]->name.str() + "'");
    return oracle.judge([&](const Arguments &arguments) {
      createModuleExecutor(buildModule(*program, trial.backend.compile(*program), /*stitchMax=*/1))
          ->launch(kernel, arguments, settings);
    });
  }

  void simulateEach(size_t first) {
    simulateRequired(first);
    for (size_t i = first; i < passes.size(); ++i) {
      const Pass *pass = passes[i];
      // Another required pass gives the graph that the finishing has given already.
      if (pass->need == Pass::Required && pass->name != SyncPass)
        continue;
      const std::optional<Oracle::Verdict> verdict = simulated(i + 1);
      reportLine(report, pass->name, verdict ? outcomeOf(*verdict) + " on the simulator" : "changes nothing");
      if (!verdict || !verdict->fault)
        continue;
      Diagnostic blame = blameOn(pass, *verdict->fault);
      if (const std::vector<const Pass *> rest = requiredFrom(i + 1); !rest.empty())
        blame.notes.push_back({{},
                               "its graph ran only after " + listOf(rest) +
                                   ". That went well without it, but it may have exposed a fault there."});
      throw Error(std::move(blame));
    }
  }

  /// No instruction runs before all the required passes have.
  void simulateRequired(size_t first) {
    const Oracle::Verdict verdict = simulated(first).value();
    std::vector<const Pass *> group;
    for (const Pass *pass : requiredFrom(first)) {
      if (pass->stage == Stage::Execute)
        interpretAhead(first, pass);
      else
        group.push_back(pass);
    }
    for (const Pass *pass : group)
      if (pass->name != SyncPass)
        reportLine(report, pass->name, outcomeOf(verdict) + " on the simulator, in a group");
    const std::string caveat = listOf(group) + " (with full barriers) can only be judged together";
    report << "  " << caveat << "\n";
    if (!verdict.fault)
      return;
    Diagnostic blame = blamed("one of a group of passes is the first to change a result", *verdict.fault);
    blame.notes.push_back({{}, caveat + ", and with the encoding of instructions and the simulator"});
    addCommands(blame, *group.front(), *group.back());
    throw Error(std::move(blame));
  }

  /// A pass over the Execute Graph ignores what is in the blocks, so it can be tried on the last that the
  /// reference runs.
  void interpretAhead(size_t first, const Pass *pass) {
    const std::unique_ptr<Program> program = graphAfter(Passes(passes).take_front(first));
    pass->run(*program, context.diagnostics);
    const Oracle::Verdict verdict = interpreted(*program, *pass);
    reportLine(report, pass->name, outcomeOf(verdict) + ", tried ahead of its turn");
    if (verdict.fault)
      throw Error(blameOn(pass, *verdict.fault));
  }

  Diagnostic blameOn(const Pass *pass, const Diagnostic &fault) const {
    Diagnostic blame = blamed("the pass '" + pass->name.str() + "' is the first to change a result", fault);
    addCommands(blame, *pass, *pass);
    if (pass->need == Pass::Optional)
      blame.fix = "until the pass is fixed, compile with --disable-pass=" + pass->name.str();
    else if (pass->name == SyncPass)
      blame.fix = "until the pass is fixed, compile with --insert-sync-debug";
    return blame;
  }

  void addCommands(Diagnostic &blame, const Pass &first, const Pass &last) const {
    const llvm::StringRef target = trial.backend.name();
    blame.notes.push_back({{}, "the graph before: " + commandToShow(trial.options, target, "before", first)});
    blame.notes.push_back({{}, "the graph after: " + commandToShow(trial.options, target, "after", last)});
  }

  const PassesOnTrial &trial;
  const std::string originalText;
  size_t kernel;
  Oracle &oracle;
  LaunchSettings settings;
  Context &context;
  std::ostream &report;
  const std::vector<const Pass *> passes;
  std::string lastSimulated;
};

class VerifyingExecutor : public Executor {
public:
  VerifyingExecutor(const Program &original, const CompileOptions &options, const LaunchOptions &launch,
                    ExecutorFactory compile, Context &context)
      : original(original), options(options), launchOptions(launch), compile(std::move(compile)),
        context(context) {}

  std::vector<Signature> signatures() const override { return signaturesOf(original); }

  bool isComparedElsewhere() const override { return true; }

  void prepare(size_t kernel, const Arguments &arguments, std::ostream &console) override {
    if (launchOptions.ranks > 1 || (arguments.communicator() && arguments.communicator()->size() > 1))
      throw Error({.code = ErrorCode::BadUsage,
                   .message = "--verify=passes runs on one rank",
                   .fix = "leave out --ranks, or use --verify"});
    Oracle oracle(original, arguments, {launchOptions.rtol, launchOptions.atol});
    const std::unique_ptr<Backend> backend = createBackend(options.target, original.target);
    TargetOptions carefully = options.target;
    carefully.insertSyncDebug = true;
    const std::unique_ptr<Backend> careful = createBackend(carefully, original.target);
    const LaunchSettings &given = launchOptions.settings;
    verifyPasses({options, standardPipeline(*backend), standardPipeline(*careful), *backend}, original,
                 kernel, oracle, {.device = {.threads = given.device.threads, .seed = given.device.seed}},
                 context, console);

    compiled = compile();
    context.begin("the launch");
    const Oracle::Verdict verdict =
        oracle.judge([&](const Arguments &own) { compiled->launch(kernel, own, given); });
    reportLine(console, "(the module)", outcomeOf(verdict));
    if (verdict.fault)
      throw Error(blamed("no pass changes a result, but code generation, the runtime or the device does",
                         *verdict.fault));
  }

  LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &settings) override {
    return compiled->launch(kernel, arguments, settings);
  }
  const Module *module() const override { return compiled ? compiled->module() : nullptr; }

private:
  const Program &original;
  const CompileOptions &options;
  const LaunchOptions &launchOptions;
  ExecutorFactory compile;
  Context &context;
  std::unique_ptr<Executor> compiled;
};

} // namespace

void verifyPasses(const PassesOnTrial &passes, const Program &original, size_t kernel, Oracle &oracle,
                  LaunchSettings settings, Context &context, std::ostream &report) {
  PassVerifier(passes, original, kernel, oracle, std::move(settings), context, report).run();
}

std::unique_ptr<Executor> createPassVerifier(const Program &original, const CompileOptions &options,
                                             const LaunchOptions &launch, ExecutorFactory compile,
                                             Context &context) {
  return std::make_unique<VerifyingExecutor>(original, options, launch, std::move(compile), context);
}

} // namespace ptoc
