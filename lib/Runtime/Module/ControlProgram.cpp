#include "Runtime/Module/ControlProgram.h"

#include "Runtime/Module/Printing.h"

#include <sstream>

namespace ptoc::control {

Error failureOf(const Check &check, const RegisterFile &file, const int64_t *registers) {
  const std::string message = fillHoles(check.message, check.arguments.size(), [&](size_t i) {
    const Reg reg = check.arguments[i];
    return file[reg].isFloat ? (std::ostringstream() << wordToFloat(registers[reg])).str()
                             : std::to_string(registers[reg]);
  });
  return Error({check.code, message, check.where, check.notes});
}

} // namespace ptoc::control
