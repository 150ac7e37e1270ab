#pragma once

#include "Target/Ascend/Isa/Instructions.h"

#include <cstddef>
#include <span>

/// What the sort unit does with records of an f32 key and an index. No `d` overlaps a source.
namespace ptoc::sim {

inline constexpr int64_t RecordBytes = isa::RecordWords * sizeof(float);

struct RecordList {
  const std::byte *first = nullptr;
  int64_t count = 0;
};

void sortRuns(std::byte *d, const std::byte *keys, const std::byte *indices, int64_t runs);
/// Leaves the lists empty.
void mergeRecords(std::byte *d, std::span<RecordList> lists);
/// Copies `count` elements of `size` bytes, skipping one between each two.
void takeEveryOther(std::byte *d, const std::byte *a, int64_t count, int64_t size);

} // namespace ptoc::sim
