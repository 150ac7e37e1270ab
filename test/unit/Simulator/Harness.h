#pragma once

#include "../AscendIsa/TestKernel.h"
#include "Target/Ascend/Simulator/Simulator.h"

namespace ptoc::isa {

/// The contents of a buffer.
struct Array {
  Array(DType type, int64_t size) : type(type), bytes(size * sizeOf(type)) {}
  Array(DType type, const std::vector<double> &values);

  double operator[](int64_t index) const;
  std::vector<double> values() const;

  DType type;
  std::vector<std::byte> bytes;
};

/// Runs one dispatch.
DeviceStats launch(const DeviceCode &code, std::vector<Array> &buffers, const DeviceOptions &options = {},
                   int64_t grid = 1);

/// A kernel with its inputs, and what its last buffer should hold afterwards.
struct Case {
  std::string name;
  TestKernel kernel;
  std::vector<Array> buffers = {};
  std::vector<double> expected = {};
};

/// For every type and mode of an instruction that computes or moves data, on ragged tiles.
std::vector<Case> casesFor(Opcode op);

} // namespace ptoc::isa
