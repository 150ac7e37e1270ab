#include "Tools/Launch/Outputs.h"

#include "Tools/Launch/FileOption.h"
#include "Tools/Launch/Npy.h"
#include "Tools/Launch/Safetensors.h"

#include <deque>
#include <iostream>
#include <nlohmann/json.hpp>

namespace ptoc::launch {
namespace {

std::string statsJson(const Measurement &measurement) {
  const LaunchStats &stats = measurement.stats;
  nlohmann::ordered_json json{{"seconds_min", measurement.seconds.front()},
                              {"seconds_median", measurement.median()},
                              {"launches", measurement.seconds.size()},
                              {"tasks", stats.device.tasks},
                              {"calls", stats.calls},
                              {"waves", stats.waves},
                              {"batches", stats.batches},
                              {"workspace_bytes", stats.workspaceBytes},
                              {"kernels", stats.blocks}};
  if (stats.device.cycles)
    json["cycles"] = *stats.device.cycles;
  if (stats.device.microseconds)
    json["microseconds"] = *stats.device.microseconds;
  for (const Counter &counter : stats.device.counters)
    json[counter.name] = counter.value;
  return json.dump(2) + "\n";
}

} // namespace

Outputs::Outputs(const LaunchOptions &options, const Signature &signature) {
  std::vector<size_t> all;
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (signature.parameters[i].isOutput())
      all.push_back(i);

  for (const std::string &text : options.outputs) {
    auto [parameter, path] = parseFileOption(text, FileRole::Output, signature);
    if (path.ends_with(".npz") || path.ends_with(".pt"))
      throw Error(ErrorCode::BadUsage, "--out writes .safetensors and .npy files, not '" + path + "'");
    if (!parameter && path.ends_with(".npy"))
      parameter = parameterOfNpy(path, FileRole::Output, signature);
    const Format format = parameter && !path.ends_with(".safetensors") ? Format::Npy : Format::Safetensors;
    add({path, format, parameter ? std::vector{*parameter} : all});
  }
  if (!options.statsFile.empty())
    add({options.statsFile, Format::Stats});
  if (!options.traceFile.empty())
    add({options.traceFile, Format::Trace});
}

void Outputs::add(Target target) {
  const OutputFile probe(target.path);
  const auto same = std::ranges::find(targets, target.path, &Target::path);
  if (same == targets.end() || target.path == "/dev/null")
    return targets.push_back(std::move(target));
  if (same->format != Format::Safetensors || target.format != Format::Safetensors)
    throw Error(ErrorCode::BadUsage, "two outputs would go to '" + target.path + "'");
  for (size_t parameter : target.parameters)
    if (std::ranges::count(same->parameters, parameter) == 0)
      same->parameters.push_back(parameter);
}

void Outputs::write(const Tensors &tensors, const Measurement &measurement) const {
  std::deque<OutputFile> files;
  for (const Target &target : targets) {
    OutputFile &file = files.emplace_back(target.path);
    std::vector<const Tensor *> chosen(target.parameters.size());
    std::ranges::transform(target.parameters, chosen.begin(), [&](size_t i) { return &*tensors[i]; });
    switch (target.format) {
    case Format::Npy: writeNpy(file, *chosen.front()); break;
    case Format::Safetensors: writeSafetensors(file, chosen); break;
    case Format::Stats: file.write(statsJson(measurement)); break;
    case Format::Trace: measurement.profiler->writeTrace(file); break;
    }
  }
  // Streams go first, because writing to one can still fail.
  for (bool streams : {true, false})
    for (OutputFile &file : files)
      if (file.isStream() == streams)
        file.commit();
}

std::ostream &Outputs::console() const {
  return std::ranges::any_of(targets, isStandardOutput, &Target::path) ? std::cerr : std::cout;
}

} // namespace ptoc::launch
