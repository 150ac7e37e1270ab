#include "Driver/Commands.h"
#include "Driver/Compilation.h"
#include "Driver/PassVerifier.h"
#include "Driver/ReferenceExecutor.h"
#include "Driver/Targets.h"
#include "Tools/Launch/Launch.h"

namespace ptoc {
namespace {

/// An option that asks for other code than the module holds; ignoring it would mislead.
const char *optionThatNeedsSource(const CompileOptions &options, const ReferenceOptions &reference) {
  const std::pair<bool, const char *> uses[] = {
      {reference.only, "--reference"},
      {reference.verify || reference.verifyPasses, "--verify"},
      {options.target.insertSyncDebug, "--insert-sync-debug"},
      {options.target.fault.has_value(), "--inject-fault"},
      {options.passes.noGmReuse, "--no-gm-reuse"},
      {options.passes.list.has_value(), "--passes"},
      {!options.passes.disabled.empty(), "--disable-pass"},
      {!options.passes.dumpFolder.empty(), "--dump-graphs"},
      {!options.defines.empty(), "-D"},
      {!options.target.cpu.empty(), "--cpu"},
  };
  for (const auto &[given, name] : uses)
    if (given)
      return name;
  return nullptr;
}

void protectFromLaunch(const std::vector<std::string> &inputs, const LaunchOptions &launch) {
  requireNotAnInput(launch.statsFile, inputs);
  requireNotAnInput(launch.traceFile, inputs);
  for (const std::string &output : launch.outputs) {
    requireNotAnInput(output, inputs);
    requireNotAnInput(llvm::StringRef(output).split('=').second.str(), inputs);
  }
}

Module openModule(const Input &input, const CompileOptions &options, const ReferenceOptions &reference) {
  if (const char *option = optionThatNeedsSource(options, reference))
    throw Error(ErrorCode::BadUsage,
                std::string(option) + " needs the source, but '" + input.name + "' is a compiled module");
  Module module = decodeModule(input.bytes, input.name);
  requireTarget(options.target, nameOf(module.code.target));
  return module;
}

Module compileModule(const Input &input, const CompileOptions &options, const LaunchOptions &launch,
                     Session &session) {
  Compilation compilation(input, options, session);
  protectFromLaunch(compilation.filesRead(), launch);
  compilation.lower(std::nullopt);
  Module module = compilation.buildModule(launch.device);
  compilation.reportTimes();
  return module;
}

} // namespace

void runCommand(const CompileOptions &options, const ReferenceOptions &reference, const LaunchOptions &launch,
                Session &session) {
  if (reference.strictValid && !reference.only && !reference.verify)
    throw Error(ErrorCode::BadUsage, "--strict-valid needs --reference or --verify");
  if (reference.verifyPasses && launch.settings.device.estimate)
    throw Error(ErrorCode::BadUsage, "--estimate computes no outputs, so it cannot take --verify=passes");
  if (reference.only && !options.passes.dumpFolder.empty())
    throw Error(ErrorCode::BadUsage, "--dump-graphs shows the passes, but --reference runs none");
  const Input input = readInput(options.input);
  protectFromLaunch({input.name}, launch);

  std::unique_ptr<Executor> onTarget, onReference;
  std::optional<Compilation> untouched; // The reference runs a graph that no pass has seen.
  if (input.kind == Input::Kind::Module) {
    Module module = openModule(input, options, reference);
    prepareForDevice(module.code, launch.device);
    onTarget = createModuleExecutor(std::move(module));
  } else {
    if (reference.only || reference.verify || reference.verifyPasses) {
      untouched.emplace(input, options, session);
      protectFromLaunch(untouched->filesRead(), launch);
      onReference = createReferenceExecutor(untouched->program(), reference.strictValid, session);
    }
    const auto compile = [&] { return createModuleExecutor(compileModule(input, options, launch, session)); };
    if (reference.verifyPasses)
      onTarget = createPassVerifier(untouched->program(), options, launch, compile, session);
    else if (!reference.only)
      onTarget = compile();
  }

  session.begin("the launch");
  if (onTarget)
    runLaunch(launch, *onTarget, reference.verify ? onReference.get() : nullptr);
  else
    runLaunch(launch, *onReference);
}

} // namespace ptoc
