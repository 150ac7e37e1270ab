#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// How far apart the elements of a `view` or a `write` are, on each axis of the tensor that it accesses.
inline Syms stepsOf(const Op &window) {
  return window.find("steps") ? Syms(window.list("steps")) : Syms(window.list("offset").size(), 1);
}

inline bool hasSteps(const Op &window) { return window.find("steps") != nullptr; }

} // namespace ptoc
