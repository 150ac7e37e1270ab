#pragma once

#include "Support/Error.h"

#include <span>

namespace ptoc {

/// A place that all ranks must come to together.
struct Collective {
  std::string message; ///< What it does, with holes as in a check's. The ranks must agree on all of it.
  SourcePoint where = {};
  std::vector<Note> notes = {}; ///< The chain of inlined calls.
};

/// One run of an `exchange`, with the numbers that docs/ir.md describes.
struct ExchangeCall {
  const Collective *collective;
  std::span<const int64_t> arguments;
  std::span<std::byte> source, target;
  int64_t elementSize, offset, step, count, stop, size;
  std::span<const int64_t> counts = {}; ///< One for each rank, or none.
};

} // namespace ptoc
