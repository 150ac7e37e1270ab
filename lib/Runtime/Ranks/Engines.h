#pragma once

#include "Runtime/Ranks/Engine.h"

namespace ptoc::ranks {

class Communicator;

/// One for each of `size` threads of this process.
std::vector<std::unique_ptr<Engine>> createThreadEngines(int size);

/// Loads Open MPI, and starts it unless the application has. `communicator` is an `MPI_Comm`, or null for all
/// the processes of the job.
std::unique_ptr<Engine> createMpiEngine(void *communicator);

/// Loads HCCL. `communicator` is an `HcclComm` over the same ranks; if it is null, the first transfer makes
/// one.
std::unique_ptr<CardEngine> createHcclEngine(Communicator &ranks, void *communicator);

} // namespace ptoc::ranks
