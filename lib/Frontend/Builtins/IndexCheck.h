#pragma once

#include "Frontend/Semantics/Emitter.h"

namespace ptoc::frontend {

/// An index that stands for padding.
using Skip = std::optional<int64_t>;

/// The first `extent` elements of `tensor` pick among `limit` `things`.
struct Indices {
  Value *tensor;
  Syms extent;
  Sym limit;
  std::string things;
  Skip skip = {};
  bool pickSlices =
      false; ///< Rather than single elements, so that using an index costs more than checking it.
};

/// Makes the first index that is out of range a run-time error.
void checkIndices(Emitter &emitter, const Indices &indices);

} // namespace ptoc::frontend
