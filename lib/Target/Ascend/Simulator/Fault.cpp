#include "Target/Ascend/Simulator/Fault.h"

namespace ptoc::sim {

Diagnostic diagnose(const isa::Program &program, const isa::Block &block, const Fault &fault) {
  Diagnostic diagnostic{ErrorCode::Hazard,
                        "in block '" + block.name + "', " + describe(*fault.instr) + ": " + fault.what,
                        program.pointOf(fault.instr->origin),
                        {},
                        fault.fix};
  if (fault.other)
    diagnostic.notes.push_back(
        {program.pointOf(fault.other->origin), "the earlier " + describe(*fault.other) + " is here"});
  return diagnostic;
}

std::string describe(const isa::Instr &instr) {
  const isa::InstrInfo &info = infoOf(instr.op);
  const std::string spelling(info.spelling);
  if (info.form == isa::Form::Flag)
    return spelling + "(" + std::string(nameOf(instr.from)) + ", " + std::string(nameOf(instr.to)) + ")";
  if (info.form == isa::Form::CrossCoreFlag)
    return spelling + " on " + std::string(nameOf(instr.from));
  return spelling + " on " + std::string(nameOf(info.pipe));
}

std::string formatRange(isa::ByteRange range) {
  return "[" + std::to_string(range.begin) + ", " + std::to_string(range.end) + ")";
}

} // namespace ptoc::sim
