#pragma once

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
  Outputs(const LaunchOptions &options, const Signature &signature);

  /// No file appears until all have been written.
  void write(const Tensors &tensors, const Measurement &measurement) const;
  /// For previews and reports: standard output, unless a file goes there.
  std::ostream &console() const;

private:
  enum class Format : uint8_t { Npy, Safetensors, Stats, Trace };
  struct Target {
    std::string path;
    Format format;
    std::vector<size_t> parameters;
  };

  void add(Target target);

  std::vector<Target> targets;
};

} // namespace ptoc::launch
