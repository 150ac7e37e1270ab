#include "Interpreter/GlobalMemory.h"

#include "Interpreter/Element.h"
#include "Support/Error.h"

namespace ptoc::reference {
namespace {

int64_t multiplyAdd(int64_t a, int64_t b, int64_t c) {
  int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
          "an address overflows");
  return result;
}

} // namespace

GlobalMemory::Bytes GlobalMemory::bytesOf(const StridedAccess &access) {
  int64_t last = access.offset;
  for (const auto [stride, extent] : llvm::zip_equal(access.strides, access.extent)) {
    require(extent == 1 || (extent > 1 && stride >= 0), "an extent or a stride is negative");
    last = multiplyAdd(stride, extent - 1, last);
  }
  const int64_t size = sizeOf(access.dtype);
  return {multiplyAdd(access.offset, size, 0), multiplyAdd(last, size, size)};
}

std::byte *GlobalMemory::locate(const Tensor &buffer, Bytes bytes, bool isWrite) const {
  require(buffer.storage != nullptr, "its buffer has been freed");
  const auto refuse = [&](const std::string &problem) {
    throw Error(ErrorCode::InvalidGraph, std::string(isWrite ? "it writes" : "it reads") + " bytes " +
                                             std::to_string(bytes.begin) + " to " +
                                             std::to_string(bytes.end) + problem);
  };
  if (bytes.begin < 0 || bytes.end > buffer.denseBytes())
    refuse(" of a buffer of " + std::to_string(buffer.denseBytes()));
  const auto covers = [&](const Footprint &footprint) {
    return footprint.storage == buffer.storage.get() && (footprint.isWrite || !isWrite) &&
           footprint.bytes.begin <= bytes.begin && bytes.end <= footprint.bytes.end;
  };
  if (footprints && !buffer.storage->isPrivate && llvm::none_of(*footprints, covers))
    refuse(", which no 'touch' of its task covers");
  return buffer.data + bytes.begin;
}

Tensor GlobalMemory::view(const StridedAccess &access, bool isWrite) const {
  const Layout layout{access.dtype, access.extent, access.extent};
  if (isEmpty(access.extent))
    return Tensor::allocate(layout);
  Tensor elements{layout, {}, locate(access.buffer, bytesOf(access), isWrite), access.buffer.storage};
  for (const auto [stride, extent] : llvm::zip(access.strides, access.extent))
    elements.strides.push_back(extent == 1 ? 0 : stride * sizeOf(access.dtype));
  return elements;
}

/// Calls `visit` with each element of `dense` and the element of the buffer that its index selects.
template <typename Visit>
void GlobalMemory::forEachIndexed(const Tensor &dense, const StridedAccess &access,
                                  const Indirection &indirection, bool isWrite, Visit &&visit) const {
  Extents position(dense.rank(), 0);
  const auto select = [&](std::byte *element, const std::byte *at) {
    int64_t offset = access.offset;
    for (const auto [i, stride] : llvm::zip_equal(position, access.strides))
      offset = multiplyAdd(i, stride, offset);
    advance(position, dense.valid);
    const int64_t index = loadInteger(at, indirection.index.dtype);
    if (index == indirection.skip)
      return;
    require(index >= 0 && index < indirection.size, "an index is out of range");
    const StridedAccess one{
        access.buffer, access.dtype, multiplyAdd(index, indirection.step, offset), {}, {}};
    visit(element, locate(access.buffer, bytesOf(one), isWrite));
  };
  forEachElement(select, dense, indirection.index.stretched(dense.valid));
}

Tensor GlobalMemory::load(const StridedAccess &access, const Indirection &indirection) const {
  Tensor y = Tensor::allocate({access.dtype, access.extent, access.extent});
  forEachIndexed(y, access, indirection, false,
                 [&](std::byte *out, const std::byte *in) { std::memcpy(out, in, sizeOf(y.dtype)); });
  return y;
}

void GlobalMemory::store(const Tensor &x, const StridedAccess &access, const Indirection &indirection,
                         bool adds) const {
  forEachIndexed(x.stretched(access.extent), access, indirection, true,
                 [&](const std::byte *in, std::byte *out) { putElement(x.dtype, out, in, adds); });
}

void GlobalMemory::allow(const StridedAccess &access, bool isWrite) {
  if (llvm::all_of(access.extent, [](int64_t extent) { return extent > 0; }))
    footprints->push_back({access.buffer.storage.get(), bytesOf(access), isWrite});
}

void GlobalMemory::allowWhole(const Tensor &buffer, bool isWrite) {
  footprints->push_back({buffer.storage.get(), {0, buffer.denseBytes()}, isWrite});
}

} // namespace ptoc::reference
