#pragma once

#include "Support/Error.h"

namespace ptoc {

/// What one call statement of a control program was compiled from. Calls with equal work share a block,
/// whose instructions have the lines and labels of only one of them. Numbers index `SourceMap::lines`.
struct CallSource {
  std::vector<uint32_t> chain;     ///< Its own line, then the calls of helpers that lead there.
  std::vector<uint32_t> lines;     ///< Those of the block's lines that hold for this call.
  std::vector<std::string> labels; ///< Its own, which may be empty; then those of the block that hold.
};

/// Why a line runs slowly.
struct LineRemark {
  uint32_t line;
  std::string text;

  bool operator==(const LineRemark &) const = default;
};

/// Only profiles read it, and they pass over what does not fit the module.
struct SourceMap {
  std::vector<SourcePoint> lines;
  std::vector<std::vector<CallSource>> calls; ///< For each kernel, in the order of `forEachStatement`.
  std::optional<std::vector<std::vector<LineRemark>>> remarks = {}; ///< For each kernel.
};

} // namespace ptoc
