#include "Target/Ascend/Simulator/Records.h"

#include <array>
#include <cstring>

namespace ptoc::sim {
namespace {

constexpr int64_t WordBytes = sizeof(float);

float keyOf(const std::byte *record) {
  float key = 0;
  std::memcpy(&key, record, sizeof key);
  return key;
}

} // namespace

void sortRuns(std::byte *d, const std::byte *keys, const std::byte *indices, int64_t runs) {
  std::array<float, isa::SortedRun> key{};
  std::array<uint32_t, isa::SortedRun> index{};
  for (int64_t run = 0; run < runs; ++run, d += isa::SortedRun * RecordBytes) {
    std::memcpy(key.data(), keys + run * sizeof key, sizeof key);
    std::memcpy(index.data(), indices + run * sizeof index, sizeof index);
    // Counting what precedes each record needs no branch, and stays in bounds whatever the keys are.
    for (int i = 0; i < isa::SortedRun; ++i) {
      int rank = 0;
      for (int j = 0; j < isa::SortedRun; ++j) {
        const int winsTie = int{index[j] < index[i]} | (int{index[j] == index[i]} & int{j < i});
        rank += int{key[j] > key[i]} | (int{key[j] == key[i]} & winsTie);
      }
      std::memcpy(d + rank * RecordBytes, &key[i], WordBytes);
      std::memcpy(d + rank * RecordBytes + WordBytes, &index[i], WordBytes);
    }
  }
}

void mergeRecords(std::byte *d, std::span<RecordList> lists) {
  for (;; d += RecordBytes) {
    RecordList *best = nullptr;
    for (RecordList &list : lists)
      if (list.count > 0 && (!best || keyOf(list.first) > keyOf(best->first)))
        best = &list;
    if (!best)
      return;
    std::memcpy(d, best->first, RecordBytes);
    *best = {best->first + RecordBytes, best->count - 1};
  }
}

void takeEveryOther(std::byte *d, const std::byte *a, int64_t count, int64_t size) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(d + i * size, a + 2 * i * size, size);
}

} // namespace ptoc::sim
