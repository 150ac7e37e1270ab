#pragma once

#include "Tools/Graphs/Dump/ReadDump.h"

namespace ptoc::draw {

/// What to draw of a dump. An empty name stands for all.
struct Choice {
  std::optional<dump::GraphType> stage; ///< If none: the first that the dump has.
  std::string kernel, block;
};

/// Each throws `BadUsage` if the dump lacks what `choice` names. All but `dotOf` need Graphviz.
/// The page has everything, and opens on what was chosen.
std::string pageOf(const dump::Dump &dump, const Choice &choice);
std::string svgOf(const dump::Dump &dump, const Choice &choice);
std::string dotOf(const dump::Dump &dump, const Choice &choice);

} // namespace ptoc::draw
