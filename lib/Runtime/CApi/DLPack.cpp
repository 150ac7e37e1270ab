#include "Runtime/CApi/DLPack.h"

#include "Runtime/Device/Device.h"
#include "Support/SizeLimit.h"

namespace ptoc::capi {
namespace {

bool isSame(DLDataType a, DLDataType b) { return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes; }

std::string nameOf(DLDataType type) {
  for (DType dtype : AllDTypes)
    if (isSame(toDLPack(dtype), {type.code, type.bits, 1}))
      return std::string(ptoc::nameOf(dtype)) + (type.lanes == 1 ? "" : "x" + std::to_string(type.lanes));
  constexpr const char *Prefixes[] = {"i", "u", "f", "handle", "bf", "complex", "bool"};
  const std::string prefix =
      type.code < std::size(Prefixes) ? Prefixes[type.code] : "type " + std::to_string(type.code) + ", bits ";
  return prefix + std::to_string(type.bits) + (type.lanes == 1 ? "" : "x" + std::to_string(type.lanes));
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

std::optional<int> cardOf(const DLTensor &tensor, const ParameterInfo &parameter) {
  const auto [type, number] = tensor.device;
  // Memory that another device's driver has pinned is still the CPU's.
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost)
    return std::nullopt;
  if (type != kDLExtDev)
    refuse(parameter,
           "is on DLPack device type " + std::to_string(type) + ", not in CPU memory or on an NPU");
  if (number < 0 || number >= MostCards)
    refuse(parameter, "is on NPU " + std::to_string(number) + ", which cannot exist");
  return number;
}

void takeStrides(const DLTensor &tensor, const ParameterInfo &parameter, Placement &place) {
  const std::span<const int64_t> strides(tensor.strides, place.rank);
  const std::optional<Placement::Sizes> whole = wholeAround(place.sizes(), strides);
  const std::optional<int64_t> elements =
      whole ? denseBytes(std::span(*whole).first(place.rank), 1) : std::nullopt;
  if (!whole || !elements || *elements > LargestSize || bitsOf(parameter.dtype) < 8)
    refuse(parameter,
           "is not contiguous, nor a slice with contiguous rows: it has shape " + formatShape(place.sizes()) +
               " and strides " + formatShape(strides),
           "pass a dense row-major copy");
  place.whole = *whole;
  int64_t last = 0;
  for (int axis = 0; axis < place.rank; ++axis)
    last += (place.shape[axis] - 1) * (place.shape[axis] > 1 ? strides[axis] : 0);
  place.bytes = (last + 1) * place.elementSize;
}

} // namespace

DLDataType toDLPack(DType dtype) {
  const int code = dtype == DType::HiF8 ? PTOC_DL_HIFLOAT8 : static_cast<int>(dtypeInfo(dtype).dlpackCode);
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(bitsOf(dtype)), 1};
}

void takeShape(const DLTensor &tensor, size_t index, Arguments &arguments) {
  const ParameterInfo &parameter = arguments.signature().parameters[index];
  const DLDataType wanted = toDLPack(parameter.dtype), given = tensor.dtype;
  const bool isInBytes = (isCoded(parameter.dtype) && isSame(given, toDLPack(DType::U8))) ||
                         (isPacked(parameter.dtype) && isSame(given, {wanted.code, wanted.bits, 2}));
  if (!isSame(given, wanted) && !isInBytes)
    refuse(parameter, "is " + nameOf(given) + ", but the kernel takes " + nameOf(wanted));
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    refuse(parameter, "has no shape");
  const std::span<const int64_t> shape(tensor.shape, tensor.ndim);
  if (!isInBytes || !isPacked(parameter.dtype) || shape.empty() || shape.size() > MaxRank)
    return arguments.setShape(index, shape);
  std::array<int64_t, MaxRank> elements{};
  std::ranges::copy(shape, elements.begin());
  if (__builtin_mul_overflow(shape.back(), 2, &elements[shape.size() - 1]))
    refuse(parameter, "has the impossible shape " + formatShape(shape));
  arguments.setShape(index, std::span(elements).first(shape.size()));
}

Placement placementOf(const DLTensor &tensor, const ParameterInfo &parameter, const TensorArgument &bound) {
  Placement place{.card = cardOf(tensor, parameter),
                  .rank = static_cast<int>(bound.shape.size()),
                  .bytes = bound.bytes,
                  .elementSize = sizeOf(parameter.dtype)};
  std::ranges::copy(bound.shape, place.shape.begin());
  place.whole = place.shape;
  if (bound.bytes == 0)
    return place;
  if (!isRowMajor(tensor))
    takeStrides(tensor, parameter, place);
  if (tensor.data)
    place.data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<uintptr_t>(place.data) % place.elementSize != 0)
    refuse(parameter,
           "is not aligned to its element size of " + std::to_string(place.elementSize) + " bytes");
  return place;
}

} // namespace ptoc::capi
