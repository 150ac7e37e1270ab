#pragma once

#include "Support/ScalarOp.h"

#include <string>
#include <vector>

namespace ptoc {

/// An index into the 64-bit registers of one control program or device program.
using Reg = uint32_t;

/// `result = op(a, b)`. Each register is set at one place in its program.
struct ScalarInstr {
  ScalarOp op;
  Reg result, a, b;

  void run(int64_t *registers) const { registers[result] = applyScalar(op, registers[a], registers[b]); }
};

struct RegisterInfo {
  int64_t initial = 0; ///< The value of a constant.
  bool isConstant = false;
  bool isFloat = false;
  std::string name; ///< Of an argument, an index or a scalar read from a tensor; else empty.
};

using RegisterFile = std::vector<RegisterInfo>;

} // namespace ptoc
