#include "Compiler/Targets.h"
#include "Tools/Commands/Commands.h"
#include "Tools/Commands/Lowering.h"
#include "Tools/Launch/Launch.h"
#include "Tools/Verify/PassVerifier.h"
#include "Tools/Verify/ReferenceExecutor.h"

namespace ptoc {
namespace {

/// An option that asks for other code than the module holds; ignoring it would mislead.
const char *optionThatNeedsSource(const BuildOptions &options, const ReferenceOptions &reference) {
  const std::pair<bool, const char *> uses[] = {
      {reference.only, "--reference"},
      {reference.verify || reference.verifyPasses, "--verify"},
      {options.target.insertSyncDebug, "--insert-sync-debug"},
      {options.target.fault.has_value(), "--inject-fault"},
      {options.passes.noGmReuse, "--no-gm-reuse"},
      {options.passes.list.has_value(), "--passes"},
      {!options.passes.disabled.empty(), "--disable-pass"},
      {!options.dumpFolder.empty(), "--dump-graphs"},
      {!options.defines.empty(), "-D"},
      {!options.target.cpu.empty(), "--cpu"},
  };
  for (const auto &[given, name] : uses)
    if (given)
      return name;
  return nullptr;
}

Module openModule(const Input &input, const BuildOptions &options, const ReferenceOptions &reference) {
  if (const char *option = optionThatNeedsSource(options, reference))
    throw Error(ErrorCode::BadUsage,
                std::string(option) + " needs the source, but '" + input.name + "' is a compiled module");
  Module module = decodeModule(input.bytes, input.name);
  requireTarget(options.target, nameOf(module.code.target));
  return module;
}

Module compileModule(const Input &input, const BuildOptions &options, const LaunchOptions &launch,
                     Session &session) {
  Compilation compilation(input, options, session);
  lower(compilation, input, options, std::nullopt, session);
  Module module = buildModuleFor(launch.device, compilation);
  reportTimes(compilation, options, session);
  return module;
}

} // namespace

void runCommand(BuildOptions options, const ReferenceOptions &reference, const LaunchOptions &launch,
                Session &session) {
  if (reference.strictValid && !reference.only && !reference.verify)
    throw Error(ErrorCode::BadUsage, "--strict-valid needs --reference or --verify");
  if (reference.verifyPasses && launch.settings.device.estimate)
    throw Error(ErrorCode::BadUsage, "--estimate computes no outputs, so it cannot take --verify=passes");
  if (reference.only && !options.dumpFolder.empty())
    throw Error(ErrorCode::BadUsage, "--dump-graphs shows the passes, but --reference runs none");
  const Input input = openInput(options.input, session);
  options.keepsSourceText = true;                // The module never leaves this process.
  options.stitchMax = launch.settings.stitchMax; // A limit of 1 also reaches into tasks.

  std::unique_ptr<Executor> onTarget, onReference;
  std::optional<Compilation> untouched; // The reference runs a graph that no pass has seen.
  if (input.kind == Input::Kind::Module) {
    Module module = openModule(input, options, reference);
    prepareForDevice(module.code, launch.device);
    onTarget = createModuleExecutor(std::move(module));
  } else {
    if (reference.only || reference.verify || reference.verifyPasses) {
      untouched.emplace(input, options, session);
      protectIncludes(*untouched, session);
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
    runLaunch(launch, *onTarget, reference.verify ? onReference.get() : nullptr, session.files);
  else
    runLaunch(launch, *onReference, nullptr, session.files);
}

} // namespace ptoc
