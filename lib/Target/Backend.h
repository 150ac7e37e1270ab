#pragma once

#include "Module/DeviceCode.h"
#include "Passes/TargetModel.h"

namespace ptoc {

struct SourceFile {
  std::string name; ///< A plain file name.
  std::string text;
};

/// A target: its answers to the shared passes, its own passes, and what it makes of the finished blocks.
class Backend : public TargetModel {
public:
  /// The contents of `OUT.kernels/`.
  virtual std::vector<SourceFile> emitSources(const Program &program) const = 0;
  /// Its blocks are in the order of `program.blocks`.
  virtual DeviceCode compile(const Program &program) const = 0;
};

} // namespace ptoc
