#include "Runtime/CApi/DLPack.h"

#include "Runtime/Module/Arguments.h"

namespace ptoc::capi {
namespace {

std::string nameOf(DLDataType type) {
  constexpr const char *Prefixes[] = {"i", "u", "f", "handle", "bf", "complex", "bool"};
  const std::string prefix =
      type.code < std::size(Prefixes) ? Prefixes[type.code] : "type " + std::to_string(type.code) + ", bits ";
  return prefix + (type.code == PTOC_DL_BOOL && type.bits == 8 ? "" : std::to_string(type.bits)) +
         (type.lanes == 1 ? "" : "x" + std::to_string(type.lanes));
}

bool isRowMajor(const DLTensor &tensor) {
  int64_t dense = 1;
  for (int axis = tensor.ndim - 1; tensor.strides && axis >= 0; dense *= tensor.shape[axis--])
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != dense)
      return false;
  return true;
}

[[noreturn]] void refuse(const ParameterInfo &parameter, const std::string &problem, std::string fix = {}) {
  throw argumentError(parameter, "'" + parameter.name + "' " + problem, std::move(fix));
}

} // namespace

DLDataType toDLPack(DType dtype) {
  return {static_cast<uint8_t>(dtypeInfo(dtype).dlpackCode), static_cast<uint8_t>(bitsOf(dtype)), 1};
}

std::span<const int64_t> shapeOf(const DLTensor &tensor, const ParameterInfo &parameter) {
  const DLDataType wanted = toDLPack(parameter.dtype), given = tensor.dtype;
  if (given.code != wanted.code || given.bits != wanted.bits || given.lanes != wanted.lanes)
    refuse(parameter, "is " + nameOf(given) + ", but the kernel takes " + nameOf(wanted));
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    refuse(parameter, "has no shape");
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

std::byte *dataOf(const DLTensor &tensor, const ParameterInfo &parameter) {
  const std::span<const int64_t> shape(tensor.shape, tensor.ndim);
  // Memory that another device's driver has pinned is still the CPU's.
  if (const auto device = tensor.device.device_type;
      device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
    refuse(parameter, "is on DLPack device type " + std::to_string(device) + ", not in CPU memory");
  if (std::ranges::count(shape, 0) > 0)
    return nullptr;
  if (!tensor.data)
    refuse(parameter, "has no data");
  if (!isRowMajor(tensor))
    refuse(parameter,
           "is not contiguous: it has shape " + formatShape(shape) + " and strides " +
               formatShape({tensor.strides, shape.size()}),
           "pass a dense row-major copy");
  std::byte *data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<uintptr_t>(data) % sizeOf(parameter.dtype) != 0)
    refuse(parameter,
           "is not aligned to its element size of " + std::to_string(sizeOf(parameter.dtype)) + " bytes");
  return data;
}

} // namespace ptoc::capi
