#pragma once

#include "Tools/Graphs/Draw/Picture.h"
#include "Tools/Graphs/Dump/ReadDump.h"

namespace ptoc::draw {

/// The lines of source that each operation stands for. A block that several grids share has the locations of
/// only one, and a call has only one of its grid's; the Tile Graph still has them all.
class SourceLinks {
public:
  explicit SourceLinks(const dump::Dump &dump);

  Lines linesOf(const dump::Function &function, const dump::Origin &origin) const;
  Lines linesOf(const dump::Function &function, const dump::Operation &op) const;

private:
  void link(const dump::Function &tiled, const dump::Function &executed);

  const dump::Dump &dump;
  std::map<const dump::Operation *, Lines> ofCalls;
  /// For each block, and each position in its grids: where that operation comes from in any of them.
  std::map<dump::Id, std::vector<std::set<dump::Origin>>> positions;
  std::map<std::pair<dump::Id, dump::Origin>, Lines> shared;
};

} // namespace ptoc::draw
