#include "Tools/Launch/Outputs.h"

#include "Tools/Launch/FileOption.h"
#include "Tools/Launch/Npy.h"
#include "Tools/Launch/Ranks.h"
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

/// Null unless `tensors` are those of one safetensors file.
TensorFile *safetensorsOf(const std::optional<TensorSet> &tensors) {
  TensorFile *file = tensors ? tensors->file().get() : nullptr;
  return file && file->format() == TensorFile::Format::Safetensors ? file : nullptr;
}

} // namespace

Outputs::Outputs(const LaunchOptions &options, const Signature &signature, ranks::Communicator &ranks)
    : ranks(ranks),
      sharesTrace(ranks.size() > 1 && !options.traceFile.empty() && !namesRank(options.traceFile)) {
  std::map<std::string, size_t> all;
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (signature.parameters[i].isOutput())
      all[signature.parameters[i].name] = i;

  for (const std::string &text : options.outputs) {
    auto [parameter, path, key] = parseFileOption(text, FileRole::Output, signature);
    if (path.ends_with(".npz") || path.ends_with(".pt"))
      throw Error(ErrorCode::BadUsage, "--out writes .safetensors and .npy files, not '" + path + "'");
    if (key && (key->empty() || *key == "__metadata__"))
      throw Error(ErrorCode::BadUsage, "a tensor of a safetensors file cannot be named '" + *key + "'");
    if (!parameter && path.ends_with(".npy"))
      parameter = parameterOfNpy(path, FileRole::Output, signature);
    if (parameter)
      add({path,
           path.ends_with(".safetensors") ? Format::Safetensors : Format::Npy,
           {{key.value_or(signature.parameters[*parameter].name), *parameter}}});
    else
      add({path, Format::Safetensors, all});
  }
  if (!options.statsFile.empty())
    add({options.statsFile, Format::Stats});
  if (!options.traceFile.empty())
    add({options.traceFile, Format::Trace});
}

void Outputs::add(Target target) {
  takesStandardOutput |= isStandardOutput(target.path);
  if (ranks.rank() != 0 && !namesRank(target.path))
    return;
  target.path = forRank(target.path, ranks.rank());
  const OutputFile probe(target.path);
  const std::string destination = destinationOf(target.path);
  const auto same = std::ranges::find_if(targets, [&](const Target &other) {
    return other.format == Format::Safetensors && target.format == Format::Safetensors &&
           destinationOf(other.path) == destination;
  });
  if (same == targets.end())
    return targets.push_back(std::move(target));
  for (const auto &[key, parameter] : target.parameters)
    if (same->parameters.try_emplace(key, parameter).first->second != parameter)
      throw Error(ErrorCode::BadUsage, "two outputs would go to '" + key + "' in '" + target.path + "'");
}

void Outputs::protect(const TensorSources &inputs, const TensorSources &expectations, FileUses &files) const {
  for (const std::string &path : expectations.paths)
    files.addInput(path);
  for (const auto &[parameter, source] : expectations.offered)
    files.addInput(source.file->path());
  for (const Target &target : targets) {
    files.addOutput(target.path);
    protectInputs(target, inputs);
    protectOtherTensors(target);
  }
}

/// A tensor that is read may be replaced only by the new value of its own `inout` parameter.
void Outputs::protectInputs(const Target &target, const TensorSources &inputs) {
  std::map<const TensorFile *, bool> isTarget;
  for (const auto &[parameter, source] : inputs.offered) {
    const auto [known, isNew] = isTarget.try_emplace(source.file.get());
    if (isNew)
      known->second = isSameFile(source.file->path(), target.path);
    if (!known->second)
      continue;
    const TensorFile::Format stored = source.file->format();
    bool isHarmless = false;
    if (target.format == Format::Npy && stored == TensorFile::Format::Npy) {
      isHarmless = target.parameters.begin()->second == parameter;
    } else if (target.format == Format::Safetensors && stored == TensorFile::Format::Safetensors) {
      const auto written = target.parameters.find(source.stored->name);
      isHarmless = written == target.parameters.end() || written->second == parameter;
    }
    if (!isHarmless || namesDescriptor(target.path))
      refuseToOverwrite(target.path, source.file->path());
  }
}

void Outputs::protectOtherTensors(const Target &target) {
  const std::optional<TensorSet> old = tensorsAt(target.path);
  if (!old || (target.format == Format::Safetensors && safetensorsOf(old)))
    return;
  const auto isRenewed = [&](const std::string &name) { return target.parameters.contains(name); };
  const bool isSameArray = old->isUnnamed() && !target.parameters.empty();
  if (!old->file() || !(isSameArray || std::ranges::all_of(old->names(), isRenewed)))
    refuseToLose(*old);
}

void Outputs::writeTensors(const Target &target, const Tensors &tensors, OutputFile &file) {
  NamedTensors named;
  for (const auto &[key, parameter] : target.parameters)
    named[key] = &*tensors[parameter];
  const std::optional<TensorSet> old = tensorsAt(target.path);
  writeSafetensors(file, named, safetensorsOf(old));
}

void Outputs::write(const Tensors &tensors, const Measurement &measurement) const {
  std::vector<std::string> otherTraces;
  if (sharesTrace) {
    otherTraces = ranks.gather(ranks.rank() == 0 ? "" : measurement.profiler->traceEvents(), {"the trace"});
    otherTraces.erase(otherTraces.begin());
  }
  std::deque<OutputFile> files;
  for (const Target &target : targets) {
    OutputFile &file = files.emplace_back(target.path);
    switch (target.format) {
    case Format::Npy: writeNpy(file, *tensors[target.parameters.begin()->second]); break;
    case Format::Safetensors: writeTensors(target, tensors, file); break;
    case Format::Stats: file.write(statsJson(measurement)); break;
    case Format::Trace: measurement.profiler->writeTrace(file, otherTraces); break;
    }
  }
  ranks.meet({"the writing of the files"});
  // Streams go first, because writing to one can still fail.
  for (bool streams : {true, false})
    for (OutputFile &file : files)
      if (file.isStream() == streams)
        file.commit();
}

std::ostream &Outputs::console() const { return takesStandardOutput ? std::cerr : std::cout; }

} // namespace ptoc::launch
