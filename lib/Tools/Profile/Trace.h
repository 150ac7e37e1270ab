#pragma once

#include "Support/OutputFile.h"
#include "Tools/Profile/Recording.h"

namespace ptoc::profile {

/// In Chrome's trace event format, which Perfetto reads too.
/// With several ranks, `rank` is the recording's, and `others` are more events.
void writeTrace(const Recording &recording, OutputFile &file, std::optional<int> rank = {},
                std::span<const std::string> others = {});
/// For the trace of another rank.
std::string eventsOf(const Recording &recording, int rank);
/// What the trace has merged in order to stay small; empty if nothing.
std::string describeCoarsening(const Recording &recording);

} // namespace ptoc::profile
