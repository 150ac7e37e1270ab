#pragma once

#include "Module/Ascend/Program.h"

namespace ptoc::sim {

/// Thrown where a program would misbehave on hardware. The core adds the source lines and makes it an `Error`.
struct Fault {
  const isa::Instr *instr;
  std::string what;
  const isa::Instr *other = nullptr; ///< An earlier instruction that has a part in it.
  std::string fix = {};
};

/// Such as "TLOAD on MTE2" or "set_flag(MTE2, V)".
inline std::string describe(const isa::Instr &instr) {
  const isa::InstrInfo &info = infoOf(instr.op);
  const std::string spelling(info.spelling);
  if (info.form == isa::Form::Flag)
    return spelling + "(" + std::string(nameOf(instr.from)) + ", " + std::string(nameOf(instr.to)) + ")";
  return spelling + " on " + std::string(nameOf(info.pipe));
}

} // namespace ptoc::sim
