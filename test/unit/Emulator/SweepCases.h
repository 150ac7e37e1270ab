#pragma once

#include "../AscendIsa/TestKernel.h"

#include <functional>

namespace ptoc::isa {

/// A block that reads its first buffer and writes its second, which starts as a copy of the first.
struct SweepCase {
  std::string name;
  Block block;
  std::function<std::vector<std::byte>()> input;
  std::vector<Region> clobbered = {}; ///< The bytes of the output that the table leaves open.
  std::optional<Region> result = {};  ///< Those among them that it does not.
};

/// One in `every` of the instructions, types and shapes around the limits of 8, 12 and 16 bits that the table
/// accepts.
std::vector<SweepCase> sweepCases(TargetKind target, int every);

} // namespace ptoc::isa
