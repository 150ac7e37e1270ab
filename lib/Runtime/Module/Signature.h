#pragma once

#include "Runtime/Module/ScalarCode.h"
#include "Support/DType.h"
#include "Support/Error.h"

#include <span>

namespace ptoc {

enum class ParameterKind : uint8_t { In, Out, InOut, Int, Float };

std::string_view nameOf(ParameterKind kind);

struct Dimension {
  Reg value;
  std::string text; ///< For people, such as "2 * N".
};

struct ParameterInfo {
  std::string name;
  ParameterKind kind = ParameterKind::In;
  DType dtype = DType::F32;
  std::vector<Dimension> shape; ///< Empty for a scalar.
  SourcePoint where;
  /// Of an integer input: whether its values can reach an index, a bound, a branch or a check, so that
  /// arbitrary ones may not do. None if that is not known.
  std::optional<bool> steers = {};
  std::optional<bool> isOptional = {};
  /// In a layout: how many of the first axes have strides of their own. The dimensions after the first, as
  /// many as those, are then the sizes of a dense tensor that the argument is a corner of.
  std::optional<uint32_t> stridedAxes = {};
  /// In a layout: the output that this input is. The kernel reads that in its place.
  std::optional<uint32_t> sharedWith = {};

  bool isTensor() const { return kind != ParameterKind::Int && kind != ParameterKind::Float; }
  bool isOutput() const { return kind == ParameterKind::Out || kind == ParameterKind::InOut; }
  /// As it is declared, such as "out y: f32[N, 8]".
  std::string text() const;
};

/// What a kernel takes. Here and in the kernel's control program, register `i` holds parameter `i` (if that
/// is a scalar), and the dynamic sizes follow the parameters.
struct Signature {
  std::string name;
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> sizes; ///< The dynamic sizes.
  RegisterFile registers;
  std::vector<ScalarInstr> code; ///< Computes the dimensions.

  size_t argumentCount() const { return parameters.size() + sizes.size(); }
  bool isSize(Reg reg) const { return reg >= parameters.size() && reg < argumentCount(); }
  const std::string &nameAt(Reg argument) const {
    return isSize(argument) ? sizes[argument - parameters.size()] : parameters[argument].name;
  }
  /// The register of the parameter or dynamic size with this name.
  std::optional<Reg> find(std::string_view argument) const;
  /// Such as "add(x: f32[N], out y: f32[N])".
  std::string text() const;
};

/// Marks the parameters of `signature` that `version` lacks, if that is one of its versions.
void markOptional(Signature &signature, const Signature &version);

/// Such as "[2, 3]".
std::string formatShape(std::span<const int64_t> shape);
/// The size of a dense tensor, unless a dimension is negative or the size overflows.
std::optional<int64_t> denseBytes(std::span<const int64_t> shape, int64_t elementSize);

} // namespace ptoc
