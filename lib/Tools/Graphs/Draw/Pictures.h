#pragma once

#include "Tools/Graphs/Draw/Diagram.h"

namespace ptoc::draw {

/// Needs Graphviz.
std::vector<Picture> drawGraphs(std::vector<Diagram> diagrams);

/// Of a block: the addresses of its tiles against their lives.
Picture drawMemoryMap(const Items &block);
/// Of a block: its instructions by pipe, and the flags between them.
Picture drawPipes(const Items &block);
/// Of an Execute Graph: its temporaries, with GM of their own and as they share it.
Picture drawWorkspace(const Items &kernel, const dump::Workspace &workspace);

} // namespace ptoc::draw
