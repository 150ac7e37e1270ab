#pragma once

#include "Tools/Graphs/Dump/ReadDump.h"

namespace ptoc::draw {

/// The page of all that `dump` holds. It opens on the graph of `first`, which belongs to `kernel`.
std::string writePage(const dump::Dump &dump, const dump::KernelGraphs &kernel, const dump::Function *first);

} // namespace ptoc::draw
