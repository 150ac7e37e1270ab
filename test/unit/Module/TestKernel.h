#pragma once

#include "Runtime/Module/Arguments.h"
#include "Runtime/Module/Module.h"

#include <catch2/catch.hpp>

namespace ptoc::test {

/// Builds a module of one kernel by hand. Its control program and signature share their registers.
class TestKernel {
public:
  /// Shapes come later, from `setShape`. Parameter `i` is declared on line `i + 1`.
  explicit TestKernel(const std::vector<std::pair<std::string, ParameterKind>> &parameters,
                      std::vector<std::string> sizes = {}) {
    signature.name = "k";
    signature.sizes = std::move(sizes);
    for (const auto &[name, kind] : parameters) {
      const auto line = static_cast<uint32_t>(signature.parameters.size() + 1);
      signature.parameters.push_back(
          {name, kind, DType::F32, {}, {"k.pto", line, 1, "declaration of " + name}});
    }
    signature.registers.resize(signature.argumentCount());
    bufferCount = parameters.size();
  }

  Reg operator[](const std::string &name) const { return signature.find(name).value(); }
  Reg newRegister(RegisterInfo info = {}) {
    signature.registers.push_back(std::move(info));
    return signature.registers.size() - 1;
  }
  Reg constant(int64_t value) { return newRegister({value, true}); }
  control::BufferId newTemporary() { return bufferCount++; }

  void setShape(const std::string &name, const std::vector<Reg> &shape, DType dtype = DType::F32) {
    ParameterInfo &parameter = signature.parameters[(*this)[name]];
    parameter.dtype = dtype;
    for (Reg reg : shape)
      parameter.shape.push_back({reg, reg < signature.argumentCount()
                                          ? signature.nameAt(reg)
                                          : std::to_string(signature.registers[reg].initial)});
  }

  control::Footprint window(control::BufferId buffer, bool isWrite, Reg offset,
                            const std::vector<std::pair<int64_t, int64_t>> &extentsAndStrides,
                            uint32_t elementSize = 4) {
    control::StridedRegion region{elementSize, offset};
    for (const auto &[extent, stride] : extentsAndStrides)
      region.axes.push_back({constant(extent), constant(stride)});
    return {buffer, isWrite, region};
  }

  /// A call of a new block, which takes the buffers of its footprints.
  control::Statement call(std::vector<control::Footprint> footprints, std::vector<Reg> scalars = {},
                          int64_t gridSize = 1) {
    const auto number = static_cast<uint32_t>(code.blocks.size());
    control::Call call{number, constant(gridSize), {}, std::move(scalars)};
    for (const control::Footprint &footprint : footprints)
      call.buffers.push_back(footprint.buffer);
    call.footprints = std::move(footprints);
    code.blocks.push_back({"block", CoreKind::Vector, static_cast<uint32_t>(call.buffers.size()),
                           static_cast<uint32_t>(call.scalars.size())});
    code.tasks.push_back({"block", {number}});
    return {call};
  }

  control::Statement loop(Reg index, int64_t stop, control::Body body, int64_t step = 1) {
    return {control::Loop{index, constant(0), constant(stop), constant(step), std::move(body)}};
  }

  Module module(control::Body body = {}) const {
    return {code, {{signature, {signature.registers, bufferCount, std::move(body)}}}};
  }

  Signature signature;
  DeviceCode code;

private:
  uint32_t bufferCount = 0;
};

/// The rendered error that `action` throws, or "no error".
template <typename Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

} // namespace ptoc::test
