#pragma once

#include "Runtime/Module/Exchange.h"
#include "Runtime/Ranks/Engine.h"

namespace ptoc::ranks {

/// What each of `ranks` ranks is sent. Throws unless that lies in the source, and the target has its size.
std::vector<Piece> portionsOf(const ExchangeCall &call, int ranks);

/// For what only a graph that was written by hand can cause.
Diagnostic misfitOf(const ExchangeCall &call, const char *problem);

} // namespace ptoc::ranks
