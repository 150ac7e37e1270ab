#pragma once

#include "Interpreter/Tensor.h"

#include <optional>
#include <vector>

namespace ptoc::reference {

/// The elements `offset + Σ strides[axis] × i[axis]` of a buffer, for each `i` within `extent`.
struct StridedAccess {
  const Tensor &buffer;
  DType dtype;
  int64_t offset;
  Extents strides, extent;
};

/// Adds `index[i] × step` to each element of an access.
struct Indirection {
  const Tensor &index;
  int64_t step, size;
  std::optional<int64_t> skip;
};

/// Buffers as plain bytes. Throws `InvalidGraph` for an access that leaves its buffer, follows its `free`, or
/// leaves the ranges of offsets that the footprints of the present task span.
class GlobalMemory {
public:
  /// The elements in place.
  Tensor view(const StridedAccess &access, bool isWrite) const;
  Tensor load(const StridedAccess &access, const Indirection &indirection) const;
  void store(const Tensor &x, const StridedAccess &access, const Indirection &indirection, bool adds) const;

  void beginTask() { footprints.emplace(); }
  void allow(const StridedAccess &access, bool isWrite);
  void allowWhole(const Tensor &buffer, bool isWrite);
  void endTask() { footprints.reset(); }
  bool isInTask() const { return footprints.has_value(); }

private:
  struct Bytes {
    int64_t begin, end;
  };
  struct Footprint {
    const Storage *storage;
    Bytes bytes;
    bool isWrite;
  };

  static Bytes bytesOf(const StridedAccess &access);
  std::byte *locate(const Tensor &buffer, Bytes bytes, bool isWrite) const;
  template <typename Visit>
  void forEachIndexed(const Tensor &dense, const StridedAccess &access, const Indirection &indirection,
                      bool isWrite, Visit &&visit) const;

  std::optional<std::vector<Footprint>> footprints;
};

} // namespace ptoc::reference
