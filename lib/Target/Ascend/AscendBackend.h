#pragma once

#include "Target/Backend.h"

namespace ptoc {

struct AscendOptions {
  bool insertSyncDebug = false; ///< A full barrier after every instruction, in place of flags.
};

/// The A2/A3 back end. In the library ptocAscend.
std::unique_ptr<Backend> createAscendBackend(const AscendOptions &options);

} // namespace ptoc
