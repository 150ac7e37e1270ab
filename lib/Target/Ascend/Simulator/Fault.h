#pragma once

#include "Target/Ascend/Isa/Program.h"
#include "Target/Ascend/Isa/Region.h"

namespace ptoc::sim {

/// Thrown where a program would misbehave on hardware. The core makes it an `Error`.
struct Fault {
  const isa::Instr *instr;
  std::string what;
  const isa::Instr *other = nullptr; ///< An earlier instruction that has a part in it.
  std::string fix = {};
};

/// A `Hazard`, with the source lines of both instructions.
Diagnostic diagnose(const isa::Program &program, const isa::Block &block, const Fault &fault);

/// Such as "TLOAD on MTE2" or "set_flag(MTE2, V)".
std::string describe(const isa::Instr &instr);
/// Such as "[0, 32)".
std::string formatRange(isa::ByteRange range);
inline std::string verbFor(bool isWrite) { return isWrite ? "writes" : "reads"; }

} // namespace ptoc::sim
