#pragma once

#include "Tools/Graphs/Draw/Diagram.h"

namespace ptoc::draw {

/// Places the nodes, whose bounds have their sizes, and routes the edges. The time that Graphviz takes grows
/// much faster than a graph, so a large one is cut, in program order, into bands of bounded effort, which are
/// then stacked. The cuts depend on the graph alone.
void layOut(llvm::MutableArrayRef<Diagram> diagrams);

} // namespace ptoc::draw
