#include "Module/ControlProgram.h"

#include <sstream>

namespace ptoc::control {

Error failureOf(const Check &check, const RegisterFile &file, const int64_t *registers) {
  std::ostringstream text;
  auto argument = check.arguments.begin();
  for (std::string_view rest = check.message; !rest.empty();) {
    const bool isHole = rest.starts_with("{}") && argument != check.arguments.end();
    if (!isHole)
      text << rest.front();
    else if (const Reg reg = *argument++; file[reg].isFloat)
      text << wordToFloat(registers[reg]);
    else
      text << std::to_string(registers[reg]);
    rest.remove_prefix(isHole || rest.starts_with("{{") ? 2 : 1);
  }
  return Error({check.code, text.str(), check.where, check.notes});
}

} // namespace ptoc::control
