#include "Target/Ascend/Lower/Sort/SortBuilder.h"

#include <cmath>

namespace ptoc::ascend {

using enum DType;
using isa::MergedRuns, isa::RecordWords, isa::SortedRun;

Packing Packing::of(int64_t length, int64_t count) {
  const isa::CostInfo &pair = isa::infoOf(isa::Opcode::MergePair).cost;
  Packing best{};
  int64_t least = INT64_MAX, perRepeat = isa::infoOf(isa::Opcode::SortRuns).cost.slope;
  for (int64_t run = SortedRun; run <= KeysPerTile; run *= MergedRuns) {
    const int64_t width = roundUp(length, run);
    int64_t cycles = width / SortedRun * perRepeat;
    for (int64_t merged = run; merged < width; merged += run)
      cycles += pair.head + pair.slope * ceilDiv(std::min(merged, count) + std::min(run, count), SortedRun) +
                pair.tail;
    if (cycles < least) {
      least = cycles;
      best = {run, width};
    }
    perRepeat += isa::infoOf(isa::Opcode::MergeRuns).cost.slope;
  }
  return best;
}

/// The device sorts the greatest first, and is not known to order NaN or -0. So an ascending sort negates its
/// keys, NaN becomes the key of infinity, and adding 0 makes -0 positive. Padding has the last indices, so it
/// stays behind every key.
Value *SortBuilder::keysFor(Value *loaded, Sym padded) const {
  const Type &type = loaded->type;
  const auto another = [&](llvm::StringRef name) {
    return withValid(declare(name, F32, rowsOf(type), colsOf(type)), type.valid[0], type.valid[1]);
  };
  Value *isNumber = withValid(declare("mask", U8, rowsOf(type), ceilDiv(colsOf(type), 8)), type.valid[0],
                              ceilDiv(type.valid[1], 8));
  emit(Opcode::Compare, {isNumber, loaded, loaded})->set(attr::compare(isa::CompareMode::Eq));
  Value *numbers = another("numbers"), *keys = another("keys");
  if (!sorting.descending)
    emit(Opcode::Neg, {numbers, loaded});
  emit(Opcode::AddS, {numbers, sorting.descending ? loaded : numbers}, Sym::ofFloat(0));
  Value *all = flat(storageOf(keys), F32, padded);
  if (padded != product(type.valid))
    emit(Opcode::Fill, {all}, Sym::ofFloat(-INFINITY));
  emit(Opcode::SelectS, {keys, isNumber, numbers}, Sym::ofFloat(sorting.descending ? INFINITY : -INFINITY));
  return all;
}

Value *SortBuilder::indicesFor(Packing packing, Sym first) const {
  Value *indices = declare("iota", I32, 1, packing.width);
  emit(Opcode::Iota, {indices}, Sym(0));
  if (packing.rows > 1) {
    Value *row = std::exchange(indices, declare("indices", I32, packing.rows, packing.width));
    emit(Opcode::ColExpand, {indices, row});
  }
  if (first != 0) {
    Value *fromZero = std::exchange(indices, declare("indices", I32, packing.rows, packing.width));
    emit(Opcode::AddS, {indices, fromZero}, first);
  }
  return indices;
}

void SortBuilder::mergeLists(Value *records, Packing packing, Sym lines, Sym length, Sym count) {
  const auto list = [&](Sym start, int64_t capacity, Sym valid) {
    return alias(records, {F32, {1, capacity * RecordWords}, {1, valid * RecordWords}}, start * RecordWords);
  };
  loop("line", lines, [&](Sym line) {
    loop("list", min(ceilDiv(length, packing.run), packing.width / packing.run) - 1, [&](Sym before) {
      const Sym start = line * packing.width, merged = (before + 1) * packing.run;
      const Sym kept = min(merged, count), added = min(packing.run, count);
      emit(Opcode::MergePair, {list(start, packing.width, kept + added), list(start, packing.width, kept),
                               list(start + merged, packing.run, added)});
    });
  });
}

Value *SortBuilder::sortTile(Value *loaded, Packing packing, Sym first, Sym count) {
  const Sym lines = loaded->type.valid[0], length = loaded->type.valid[1];
  const Sym padded = packing.rows == 1 ? ceilDiv(length, packing.run) * packing.run : lines * packing.width;
  const auto newRecords = [&] {
    return withValid(declare("records", F32, 1, packing.rows * packing.width * RecordWords), 1,
                     padded * RecordWords);
  };
  Value *keys = keysFor(loaded, padded), *indices = flat(indicesFor(packing, first), I32, padded);
  Value *records = newRecords();
  emit(Opcode::SortRuns, {records, keys, indices});
  for (int64_t run = SortedRun; run < packing.run; run *= MergedRuns) {
    Value *shorter = std::exchange(records, newRecords());
    emit(Opcode::MergeRuns, {records, shorter}, Sym(run * RecordWords));
  }
  if (packing.run < packing.width)
    mergeLists(storageOf(records), packing, lines, length, count);
  return storageOf(records);
}

Value *SortBuilder::indicesOf(Value *records, Sym count) const {
  Value *indices = declare("positions", I32, 1, colsOf(records->type) / RecordWords);
  emit(Opcode::OddLanes, {withValid(indices, 1, count), flat(records, I32, count * RecordWords)});
  return indices;
}

} // namespace ptoc::ascend
