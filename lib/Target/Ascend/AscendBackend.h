#pragma once

#include "Target/Backend.h"

namespace ptoc {

struct AscendOptions {
  TargetKind target = TargetKind::A2A3;
  bool insertSyncDebug = false; ///< A full barrier after every instruction, in place of flags.
  bool isolatesTrips = false;   ///< No two trips of a task share a call or a temporary.
  bool checks = true;           ///< Whether the finished blocks are proven.
};

/// The back end for A2/A3 and A5. In the library ptocAscend.
std::unique_ptr<Backend> createAscendBackend(const AscendOptions &options);

/// For `--inject-fault=sync`: nothing in a block waits for its loads any more or, if it has none, for its
/// arithmetic. False if no block had such a flag.
bool dropOrderings(Program &program);

} // namespace ptoc
