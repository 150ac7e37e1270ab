#pragma once

#include "Compiler/Compilation.h"
#include "Support/TemporaryFolder.h"
#include "Tools/Bisect/Options.h"
#include "Tools/Launch/LaunchOptions.h"

#include <ostream>

namespace ptoc {

/// Decides whether one run of a build passes. Each is a process, since a fault may crash or hang it.
class BisectJudge {
public:
  /// Runs the reference if runs are to be compared with it, so bad inputs throw from here.
  BisectJudge(const Input &input, const CompileOptions &options, const LaunchOptions &launch,
              const BisectOptions &bisect, const TemporaryFolder &folder, Context &context,
              std::ostream &log);

  const char *name() const;
  /// None if the run passes; else what it printed. Throws if it could not be judged, as with a missing input.
  std::optional<std::string> findFailure(const std::string &binary, uint64_t seed);

private:
  std::vector<std::string> commandFor(const std::string &binary) const;
  /// Writes `expectedFile`.
  void runReference();
  /// For a binary that gave up with `status`: throws, unless a fault may be why.
  void requireInputsInnocent(int status, const std::string &output);

  const Input &input;
  const CompileOptions &options;
  const LaunchOptions &launch;
  const BisectOptions &bisect;
  const TemporaryFolder &folder;
  Context &context;
  std::ostream &log;
  const std::string expectedFile = folder.path("reference.safetensors");
  bool hasRunReference = false;
};

} // namespace ptoc
