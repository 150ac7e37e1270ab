#pragma once

#include "Tools/Graphs/Draw/Diagram.h"

namespace ptoc::draw {

/// Some neighbouring nodes of a diagram, with whole boxes, which are laid out together.
struct Band {
  Diagram *diagram;
  size_t first, end;
  std::vector<size_t> edges; ///< Those with both ends in it.
  double width = 0, height = 0;
};

/// The room that a box needs for its title, and around what is in it.
inline constexpr double BoxTitleHeight = 14, BoxMargin = 12;

/// Runs `dot` to place the nodes and route the edges of each band, from 0, 0. The nodes' bounds must
/// have their sizes; for a box, the width of its title. No text goes to `dot`, so fonts do not matter.
/// Throws `ToolFailed`.
void layOutWithDot(std::vector<Band> &bands);

/// The diagram in the DOT language, with its text.
std::string dotFile(const Diagram &diagram);

} // namespace ptoc::draw
