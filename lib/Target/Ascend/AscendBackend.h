#pragma once

#include "Target/Backend.h"

namespace ptoc {

struct AscendOptions {
  TargetKind target = TargetKind::A2A3;
  bool insertSyncDebug = false; ///< A full barrier after every instruction, in place of flags.
};

/// The back end for A2/A3 and A5. In the library ptocAscend.
std::unique_ptr<Backend> createAscendBackend(const AscendOptions &options);

} // namespace ptoc
