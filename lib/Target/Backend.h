#pragma once

#include "Passes/TargetModel.h"
#include "Runtime/Module/DeviceCode.h"
#include "Support/SourceFile.h"

namespace ptoc {

/// A target: its answers to the shared passes, its own passes, and what it makes of the finished blocks.
/// Several threads may use one at a time.
class Backend : public TargetModel {
public:
  /// The contents of `OUT.kernels/`.
  virtual std::vector<SourceFile> emitSources(const Program &program) const = 0;
  /// Its blocks and tasks are in the order of the program's.
  virtual DeviceCode compile(const Program &program) const = 0;
};

} // namespace ptoc
