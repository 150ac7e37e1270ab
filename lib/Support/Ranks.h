#pragma once

#include <string>
#include <string_view>

namespace ptoc {

/// `rank()` and `world_size()` are dynamic sizes that the communicator gives. No source can spell their
/// names.
inline constexpr std::string_view RankName = "world.rank", WorldSizeName = "world.size";

inline constexpr int MostRanks = 1024;

constexpr bool isWorldName(std::string_view name) { return name == RankName || name == WorldSizeName; }

/// `text` with the two as the source has them.
inline std::string spellWorld(std::string text) {
  for (const auto &[name, call] : {std::pair(RankName, "rank()"), std::pair(WorldSizeName, "world_size()")})
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
      text.replace(at, name.size(), call);
  return text;
}

} // namespace ptoc
