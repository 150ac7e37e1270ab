#include "Tools/Launch/Launch.h"

#include "Runtime/Ranks/Blame.h"
#include "Support/Console.h"
#include "Support/KernelVersions.h"
#include "Support/Ranks.h"
#include "Tools/Launch/Compare.h"
#include "Tools/Launch/FileOption.h"
#include "Tools/Launch/Outputs.h"
#include "Tools/Launch/Ranks.h"
#include "Tools/Launch/StandIns.h"

#include <chrono>
#include <cstring>
#include <iostream>
#include <sstream>

namespace ptoc {
namespace {

using namespace launch;

struct Expectation {
  size_t parameter;
  std::unique_ptr<Values> values;
  std::string origin;
};

bool isDeclared(const Signature &signature) { return declaredNameOf(signature.name) == signature.name; }

size_t chooseKernel(const std::vector<Signature> &signatures, const std::string &name) {
  if (name.empty() && std::ranges::count_if(signatures, isDeclared) == 1)
    return std::ranges::find_if(signatures, isDeclared) - signatures.begin();
  if (const auto found = std::ranges::find(signatures, name, &Signature::name); found != signatures.end())
    return found - signatures.begin();
  if (signatures.empty())
    throw Error(ErrorCode::BadArgument, "there is no kernel to launch");
  Diagnostic diagnostic = name.empty()
                              ? Diagnostic{ErrorCode::BadUsage, "there are several kernels"}
                              : Diagnostic{ErrorCode::BadArgument, "there is no kernel named '" + name + "'"};
  for (const Signature &signature : signatures)
    if (isDeclared(signature))
      diagnostic.notes.push_back({{}, "there is " + signature.text()});
  diagnostic.fix = "choose one, as in --kernel=" + signatures.front().name;
  throw Error(std::move(diagnostic));
}

/// An optional input is left out if nothing gives it, and any optional tensor if `--without` names it.
size_t chooseVersion(const std::vector<Signature> &signatures, const LaunchOptions &options) {
  const size_t kernel = chooseKernel(signatures, options.kernel);
  const Signature &whole = signatures[kernel];
  const auto isOptional = [](const ParameterInfo &parameter) { return parameter.isOptional == true; };
  for (const std::string &name : options.without)
    if (const std::optional<Reg> reg = whole.find(name);
        !reg || whole.isSize(*reg) || !isOptional(whole.parameters[*reg]))
      throw signatureError(whole, "--without names '" + name + "', which is no optional tensor");
  if (std::ranges::none_of(whole.parameters, isOptional))
    return kernel;
  const TensorSources inputs = findSources(options.inputs, FileRole::Input, whole);
  std::string absent;
  for (size_t i = 0; i < whole.parameters.size(); ++i) {
    const ParameterInfo &parameter = whole.parameters[i];
    const bool isGiven =
        inputs.byParameter[i].stored || options.randomInputs || parameter.kind == ParameterKind::Out;
    if (isOptional(parameter) && (!isGiven || std::ranges::count(options.without, parameter.name) > 0))
      absent += "." + parameter.name;
  }
  return absent.empty() ? kernel : chooseKernel(signatures, whole.name + std::string(WithoutMarker) + absent);
}

std::vector<Expectation> readExpectations(const TensorSources &sources, const Signature &signature) {
  std::vector<Expectation> expectations;
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (const TensorSource &source = sources.byParameter[i]; source.stored)
      expectations.push_back(
          {i, readValuesFor(signature.parameters[i].dtype, source, signature.parameters[i].name),
           "'" + source.file->path() + "'"});
  return expectations;
}

/// By parameter: whether the launch reads or writes its contents.
std::vector<bool> findNeeded(const LaunchOptions &options, Executor &executor, size_t kernel, bool verifies) {
  if (!options.settings.device.estimate)
    return std::vector(executor.signatures()[kernel].parameters.size(), true);
  if (!options.outputs.empty() || !options.expectations.empty() || verifies)
    throw Error(ErrorCode::BadUsage,
                "--estimate computes no outputs, so it cannot take --out, --expect or --verify");
  if (std::optional<std::vector<bool>> needed = executor.planEstimate(kernel))
    return std::move(*needed);
  throw Error(ErrorCode::BadUsage,
              "--estimate needs the cycle model, which only the built-in simulator of Ascend has");
}

/// The outputs as they are before any launch. An `out` tensor is all zeros, which cost nothing until touched.
Tensors cloneOutputs(const Signature &signature, const Tensors &tensors, const std::vector<bool> &needed) {
  Tensors copies(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!needed[i])
      continue;
    if (signature.parameters[i].kind == ParameterKind::InOut)
      copies[i] = tensors[i]->clone();
    else if (signature.parameters[i].kind == ParameterKind::Out)
      copies[i].emplace(tensors[i]->name, tensors[i]->dtype, tensors[i]->shape);
  }
  return copies;
}

/// A kernel may read an `out` tensor too, so those start afresh as well.
void resetOutputs(const Signature &signature, const Tensors &initial, const Tensors &tensors) {
  for (size_t i = 0; i < initial.size(); ++i) {
    if (!initial[i])
      continue;
    if (signature.parameters[i].kind == ParameterKind::InOut)
      std::memcpy(tensors[i]->element(0), initial[i]->element(0), tensors[i]->bytes().size());
    else if (signature.parameters[i].kind == ParameterKind::Out)
      std::memset(tensors[i]->element(0), 0, tensors[i]->bytes().size());
  }
}

/// A hazard is when a timeline is most wanted, so the trace is written although the launch has failed.
Diagnostic traceHazard(Diagnostic hazard, profile::Profiler &profiler, const std::string &path) {
  profiler.abandonLaunch(hazard);
  try {
    OutputFile file(path);
    profiler.writeTrace(file);
    file.commit();
    hazard.notes.push_back({{}, "'" + path + "' has the trace up to the end of this wave"});
  } catch (const Error &error) {
    hazard.notes.push_back({{}, "there is no trace: " + error.diagnostic().message});
  }
  return hazard;
}

Measurement measure(const LaunchOptions &options, Executor &executor, size_t kernel,
                    const Arguments &arguments, const Tensors &tensors, const std::vector<bool> &needed,
                    profile::Profiler *profiler, ranks::Communicator &ranks, std::ostream &console) {
  using Clock = std::chrono::steady_clock;
  LaunchSettings settings = options.settings;
  settings.print = [&](std::string_view text) { flushConsole(console << labelLines(text, ranks)); };
  Measurement measurement{.profiler = profiler};
  const auto launchOnce = [&] {
    ranks.meet({"the start of a launch"}); // So that no time includes another rank's reading of files.
    const Clock::time_point start = profiler ? profiler->beginLaunch(settings) : Clock::now();
    try {
      measurement.stats = executor.launch(kernel, arguments, settings);
    } catch (const Error &error) {
      if (error.diagnostic().code != ErrorCode::Hazard || options.traceFile.empty() ||
          (ranks.rank() != 0 && !namesRank(options.traceFile)))
        throw;
      const Diagnostic hazard =
          traceHazard(error.diagnostic(), *profiler, forRank(options.traceFile, ranks.rank()));
      if (dynamic_cast<const ranks::SharedError *>(&error))
        throw ranks::SharedError(hazard);
      throw Error(hazard);
    }
    return std::pair(start, Clock::now());
  };

  Tensors initial;
  if (options.repeat) {
    initial = cloneOutputs(arguments.signature(), tensors, needed);
    launchOnce();
    settings.print = {}; // So the text appears once, and the times are those without it.
  }
  for (int run = 0; run < options.repeat.value_or(1); ++run) {
    resetOutputs(arguments.signature(), initial, tensors);
    const auto [start, stop] = launchOnce();
    measurement.seconds.push_back(std::chrono::duration<double>(stop - start).count());
    if (profiler)
      profiler->endLaunch(measurement.stats, stop);
  }
  std::ranges::sort(measurement.seconds);
  return measurement;
}

/// Runs `reference` on `outputs`, which then become expectations.
void expectReference(Executor &reference, Arguments arguments, Tensors outputs,
                     const LaunchSettings &settings, std::vector<Expectation> &expectations) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i])
      continue;
    arguments.setData(i, outputs[i]->bytes().data());
    expectations.push_back({i, std::make_unique<Tensor>(std::move(*outputs[i])), "the reference"});
  }
  reference.launch(chooseKernel(reference.signatures(), arguments.signature().name), arguments, settings);
}

void compare(const Tensors &tensors, const std::vector<Expectation> &expectations, Tolerance tolerance,
             std::ostream &console) {
  std::optional<Diagnostic> mismatch;
  for (const auto &[parameter, values, origin] : expectations) {
    const Tensor &got = *tensors[parameter];
    const std::optional<std::string> difference = describeDifference(got, *values, tolerance);
    if (!difference)
      console << got.heading() << " matches " << origin << "\n";
    else if (const std::string message = "compared with " + origin + ", " + *difference; mismatch)
      mismatch->notes.push_back({{}, message});
    else
      mismatch = {ErrorCode::Mismatch, message};
  }
  console.flush();
  if (mismatch)
    throw Error(std::move(*mismatch));
}

/// For an output that has passed a comparison.
void warnIfEmpty(const Tensor &output, const Signature &signature, const TensorSources &inputs) {
  const std::optional<std::string> emptiness = describeEmptiness(output);
  if (!emptiness)
    return;
  Diagnostic warning{.code = ErrorCode::BadUsage,
                     .message =
                         "'" + output.name + "' holds " + *emptiness + ", so comparing it shows little",
                     .isWarning = true};
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (const ParameterInfo &input = signature.parameters[i];
        input.isTensor() && input.kind != ParameterKind::Out && !inputs.byParameter[i].stored &&
        staysZero(input))
      warning.notes.push_back({{},
                               "--random-inputs leaves '" + input.name +
                                   "' as zeros, since it may hold indices or bounds; give it with --in"});
  std::cerr << warning.render(errorsTakeColour());
}

void printTimes(const Measurement &measurement, std::ostream &console) {
  console << "min " << measurement.seconds.front() * 1e3 << " ms, median " << measurement.median() * 1e3
          << " ms of " << measurement.seconds.size() << " launches";
  if (const std::optional<double> modelled = measurement.stats.device.microseconds)
    console << " on the simulator; modelled device time " << *modelled << " us";
  console << "\n";
}

void launchRank(const LaunchOptions &options, Executor &executor, Executor *reference, FileUses files,
                ranks::Communicator &ranks) {
  const std::vector<Signature> signatures = executor.signatures();
  const size_t kernel = chooseVersion(signatures, options);
  const Signature &signature = signatures[kernel];
  const std::vector<bool> needed = findNeeded(options, executor, kernel, reference != nullptr);
  const Outputs outputs(options, signature, ranks);
  const TensorSources inputs = findSources(options.inputs, FileRole::Input, signature);
  const TensorSources expected = findSources(options.expectations, FileRole::Expectation, signature);
  outputs.protect(inputs, expected, files);
  Arguments arguments(signature);
  arguments.setRanks(&ranks, ranks.rank(), ranks.size());
  const Tensors tensors = readInputs(options, inputs, needed, arguments);
  std::vector<Expectation> expectations = readExpectations(expected, signature);

  executor.prepare(kernel, arguments, outputs.console());
  std::optional<profile::Profiler> profiler;
  const bool traces = !options.traceFile.empty();
  if (traces || options.profile)
    profiler.emplace(executor.module(), kernel, traces, traces ? "--trace" : "--profile");
  if (profiler && ranks.size() > 1)
    profiler->setRank(ranks.rank(), ranks.size());
  Tensors referenceOutputs = reference ? cloneOutputs(signature, tensors, needed) : Tensors();
  const Measurement measurement = measure(options, executor, kernel, arguments, tensors, needed,
                                          profiler ? &*profiler : nullptr, ranks, outputs.console());
  if (reference)
    expectReference(*reference, arguments, std::move(referenceOutputs), options.settings, expectations);

  const bool isEstimate = options.settings.device.estimate;
  std::ostringstream report;
  std::ostream &console = ranks.size() > 1 ? report : outputs.console();
  for (size_t i = 0; i < tensors.size(); ++i)
    if (options.outputs.empty() && !isEstimate && signature.parameters[i].isOutput())
      console << preview(*tensors[i]);
  if (options.repeat)
    printTimes(measurement, console);
  else if (isEstimate)
    console << "modelled device time " << *measurement.stats.device.microseconds << " us\n";
  if (ranks.size() > 1 && measurement.stats.device.microseconds && (options.repeat || isEstimate))
    console << "The model of the links is not calibrated.\n";
  if (options.profile)
    profiler->printReport(console);
  compare(tensors, expectations, {options.rtol, options.atol}, console);
  flushConsole(console);
  showReports(report.str(), ranks, outputs.console());
  for (size_t i = 0; i < tensors.size(); ++i)
    if (signature.parameters[i].isOutput() &&
        (reference || executor.isComparedElsewhere() || expected.byParameter[i].stored))
      warnIfEmpty(*tensors[i], signature, inputs);
  outputs.write(tensors, measurement);
  if (const std::string coarsening = traces ? profiler->describeCoarsening() : ""; !coarsening.empty())
    outputs.console() << labelLines("To keep the trace small, " + coarsening + ".\n", ranks);
}

} // namespace

void runLaunch(const LaunchOptions &options, Executor &executor, Executor *reference, const FileUses &files) {
  const std::vector<Signature> signatures = executor.signatures();
  const std::string_view name = signatures[chooseKernel(signatures, options.kernel)].name;
  const bool usesRanks = std::ranges::any_of(signatures, [&](const Signature &version) {
    return declaredNameOf(version.name) == name && version.find(WorldSizeName);
  });
  const Module *module = executor.module();
  const bool isOnNpu = module && module->code.isForNpu();
  runOnRanks(options, usesRanks, isOnNpu, [&](const LaunchOptions &own, ranks::Communicator &ranks) {
    launchRank(own, executor, reference, files, ranks);
  });
}

} // namespace ptoc
