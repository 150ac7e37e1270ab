#pragma once

#include "Runtime/Ranks/Communicator.h"
#include "Tools/Launch/LaunchOptions.h"

#include <iosfwd>

namespace ptoc::launch {

bool namesRank(std::string_view text);
/// With the number in place of each `{rank}`.
std::string forRank(std::string text, int rank);

/// What runs on each rank. Its options have the rank's own inputs, threads and card.
using RankWork = std::function<void(const LaunchOptions &, ranks::Communicator &)>;

/// Runs `work` on the threads of `--ranks`; or as one process of `mpirun`, if the kernel or the options are
/// about ranks; or alone. An error on any rank is thrown on all.
void runOnRanks(const LaunchOptions &options, bool kernelUsesRanks, bool isOnNpu, const RankWork &work);

/// Each line under the number of its rank, if there are several.
std::string labelLines(std::string_view text, const ranks::Communicator &ranks);
/// Rank 0 shows the reports of all, and those that are alike only once.
void showReports(const std::string &own, ranks::Communicator &ranks, std::ostream &console);

} // namespace ptoc::launch
