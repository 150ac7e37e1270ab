#pragma once

#include <string_view>

namespace ptoc {

/// `rank()` and `world_size()` are dynamic sizes that the communicator gives. No source can spell their names.
inline constexpr std::string_view RankName = "world.rank", WorldSizeName = "world.size";

inline constexpr int MostRanks = 1024;

constexpr bool isWorldName(std::string_view name) { return name == RankName || name == WorldSizeName; }

} // namespace ptoc
