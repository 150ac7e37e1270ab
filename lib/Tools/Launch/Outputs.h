#pragma once

#include "Runtime/Ranks/Communicator.h"
#include "Support/FileUses.h"
#include "Tools/Launch/Inputs.h"
#include "Tools/Profile/Profiler.h"

#include <iosfwd>

namespace ptoc::launch {

struct Measurement {
  LaunchStats stats;
  std::vector<double> seconds; ///< Of each timed launch, sorted.
  const profile::Profiler *profiler = nullptr;

  double median() const { return (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2; }
};

/// The files of `--out`, `--stats` and `--trace`.
class Outputs {
public:
  /// Refuses names and paths that cannot work, so that no launch is wasted on them.
  /// Only rank 0 writes a file whose name has no `{rank}`.
  Outputs(const LaunchOptions &options, const Signature &signature, ranks::Communicator &ranks);

  /// Refuses an output that would destroy anything that is read, or any tensor that it does not renew.
  void protect(const TensorSources &inputs, const TensorSources &expectations, FileUses &files) const;

  /// No file appears until all have been written, on every rank.
  void write(const Tensors &tensors, const Measurement &measurement) const;
  /// For previews and reports: standard output, unless a file goes there.
  std::ostream &console() const;

private:
  enum class Format : uint8_t { Npy, Safetensors, Stats, Trace };
  struct Target {
    std::string path;
    Format format;
    std::map<std::string, size_t> parameters; ///< By the name that each has in the file.
  };

  void add(Target target);
  static void protectInputs(const Target &target, const TensorSources &inputs);
  static void protectOtherTensors(const Target &target);
  static void writeTensors(const Target &target, const Tensors &tensors, OutputFile &file);

  std::vector<Target> targets;
  ranks::Communicator &ranks;
  bool takesStandardOutput = false; ///< On any rank.
  bool sharesTrace = false;         ///< One file has the timelines of all ranks.
};

} // namespace ptoc::launch
