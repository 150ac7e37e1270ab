#pragma once

#include "Support/DType.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdlib>
#include <memory>

namespace ptoc::reference {

using Extents = llvm::SmallVector<int64_t, MaxRank>;

inline bool isEmpty(llvm::ArrayRef<int64_t> extent) { return llvm::is_contained(extent, 0); }

/// Throws `InvalidGraph` unless `holds`. The interpreter adds the operation and its location.
void require(bool holds, const char *rule);

struct Storage {
  std::unique_ptr<std::byte, void (*)(void *)> owned{nullptr, std::free}; ///< Null for a parameter.
  /// The ids of the values that were given this memory since it was last written.
  llvm::SmallDenseSet<uint32_t> readers;
  bool isPrivate = false; ///< A buffer of one task, which needs no footprint.
};

struct Layout {
  DType dtype = DType::F32;
  Extents shape, valid;

  size_t rank() const { return shape.size(); }
};

/// A strided array of which only the valid region exists. Copies share their elements.
struct Tensor : Layout {
  Extents strides; ///< In bytes.
  std::byte *data = nullptr;
  std::shared_ptr<Storage> storage;

  /// Dense, and all zeros.
  static Tensor allocate(Layout layout);
  /// Dense, in the caller's memory.
  static Tensor wrap(Layout layout, std::byte *memory, size_t bytes);

  /// The `extent` elements at `offset`, which must be valid.
  Tensor window(llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> extent) const;
  /// The same, with the elements `steps` apart.
  Tensor window(llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> extent,
                llvm::ArrayRef<int64_t> steps) const;
  /// The first `extent` elements, which must be valid.
  Tensor first(llvm::ArrayRef<int64_t> extent) const;
  /// As `first`, but an axis of size 1 repeats.
  Tensor stretched(llvm::ArrayRef<int64_t> extent) const;
  /// The start of each line along `axis`. The lines themselves may be empty.
  Tensor lineStarts(size_t axis) const;

  bool isDense() const;
  /// Of the valid elements, laid edge to edge.
  int64_t denseBytes() const;
  /// A dense copy with memory of its own.
  Tensor clone() const;
};

/// Steps `index` to the next element of `extent` in row-major order.
void advance(Extents &index, llvm::ArrayRef<int64_t> extent);

/// Both have the same valid extents.
void copyElements(const Tensor &from, const Tensor &to);

/// Calls `visit` with the address of each valid element of `leader`, in row-major order, and the addresses of
/// the same element of `others`.
template <typename Visit, std::same_as<Tensor>... Others>
void forEachElement(Visit &&visit, const Tensor &leader, const Others &...others) {
  if (isEmpty(leader.valid))
    return;
  const size_t last = leader.rank() - 1;
  Extents index(leader.rank(), 0);
  struct Line {
    std::byte *start;
    int64_t stride;
  };
  const auto lineOf = [&](const Tensor &tensor) {
    Line line{tensor.data, tensor.strides[last]};
    for (size_t axis = 0; axis < last; ++axis)
      line.start += index[axis] * tensor.strides[axis];
    return line;
  };
  const auto visitLine = [&, length = leader.valid[last]](auto... lines) {
    for (int64_t i = 0; i < length; ++i)
      visit(lines.start + i * lines.stride...);
  };
  for (size_t axis = last + 1; axis > 0;) {
    visitLine(lineOf(leader), lineOf(others)...);
    for (axis = last; axis > 0 && ++index[axis - 1] == leader.valid[axis - 1]; --axis)
      index[axis - 1] = 0;
  }
}

} // namespace ptoc::reference
