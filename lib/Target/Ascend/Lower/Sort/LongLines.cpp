// All cores share the lines. One wave sorts chunks into lists of records, and each later one merges pairs of
// lists between the two halves of a temporary. A list starts where its keys did, and holds only as many
// records as are wanted.
#include "Target/Ascend/Lower/Sort/SortBuilder.h"

#include "Passes/Rewriting.h"

namespace ptoc::ascend {

using enum DType;
using isa::RecordWords;

Sym SortBuilder::recordOffset(Sym base, Sym line, Sym record) const {
  return base + (line * sorting.length + record) * RecordWords;
}

Value *SortBuilder::loadChunk(Sym line, Sym chunk) const {
  const Sym start = chunk * KeysPerTile;
  return loadRow(F32, KeysPerTile, max(1, min(KeysPerTile, sorting.length - start)), sorting.buffer,
                 sorting.offsetOf(line) + start);
}

void SortBuilder::sortChunks(Value *records) {
  const Syms counts{sorting.lines, ceilDiv(sorting.length, KeysPerTile)};
  const Packing packing = Packing::of(KeysPerTile, sorting.count.range().high);
  grid(product(counts), {sorting.buffer, records}, [&](Sym trip) {
    const Syms at = delinearize(trip, counts);
    const Sym line = at[0], start = at[1] * KeysPerTile;
    Value *loaded = loadChunk(line, at[1]);
    const Sym kept = max(1, min(sorting.count, loaded->type.valid[1]));
    Value *sorted = sortTile(loaded, packing, start, kept);
    transfer(Opcode::StoreVec, withValid(sorted, 1, kept * RecordWords), records,
             recordOffset(0, line, start));
  });
}

/// How many of the first `merged` records of a merge come from its first list, by a binary search.
Sym SortBuilder::takenFromFirst(Value *records, List first, List second, Sym merged) {
  if (merged == 0)
    return 0;
  const auto keyAt = [&](List list, Sym record) {
    return loadRow(F32, 1, 1, records, list.offset + record * RecordWords);
  };
  const Sym least = max(0, merged - second.length), most = min(merged, first.length);
  const Sym steps = named("steps", apply(ScalarOp::BitWidth, most - least));
  Value *taken = withValid(declare("taken", I32, 1, 1), 1, 1);
  set(taken, 0, least);
  loop("step", steps, [&](Sym step) {
    const Sym more = get(taken, 0) + apply(ScalarOp::ShiftLeft, 1, steps - 1 - step);
    when(lessOrEqual(more, most), [&] {
      Value *lastTaken = keyAt(first, more - 1), *firstLeft = keyAt(second, merged - more);
      const Sym taker = get(lastTaken, 0), rival = get(firstLeft, 0);
      when(logicalNot(apply(ScalarOp::FloatLess, taker, rival)), [&] { set(taken, 0, more); });
    });
  });
  return get(taken, 0);
}

/// Stores the first `wanted` records of a merge, which fit a tile.
void SortBuilder::mergePiece(Value *records, List first, List second, Sym wanted, Sym to) {
  const auto load = [&](Sym offset, Sym length) {
    return loadRow(F32, KeysPerTile * RecordWords, max(1, min(wanted, length)) * RecordWords, records,
                   offset);
  };
  const auto store = [&](Value *tile) {
    transfer(Opcode::StoreVec, withValid(storageOf(tile), 1, wanted * RecordWords), records, to);
  };
  when(
      lessThan(0, min(first.length, second.length)),
      [&] {
        Value *a = load(first.offset, first.length), *b = load(second.offset, second.length);
        Value *merged = withValid(declare("records", F32, 1, 2 * colsOf(a->type)), 1,
                                  a->type.valid[1] + b->type.valid[1]);
        emit(Opcode::MergePair, {merged, a, b});
        store(merged);
      },
      [&] {
        store(load(second.offset + lessThan(0, first.length) * (first.offset - second.offset), wanted));
      });
}

/// The lists at `from` stand for `span` keys each. A trip makes one tile's worth of a merged list.
void SortBuilder::mergeLevel(Value *records, Sym from, Sym to, Sym span) {
  const Sym pieces =
      sorting.count.range().high <= KeysPerTile ? 1 : ceilDiv(min(2 * span, sorting.count), KeysPerTile);
  const Syms counts{sorting.lines, named("pairs", ceilDiv(sorting.length, 2 * span)),
                    named("pieces", pieces)};
  grid(product(counts), records, [&](Sym trip) {
    const Syms at = delinearize(trip, counts);
    const Sym line = named("line", at[0]), start = named("start", at[1] * 2 * span);
    const Sym merged = named("merged", at[2] * KeysPerTile);
    const auto listAt = [&](Sym key) {
      return List{recordOffset(from, line, key),
                  named("length", max(0, min(min(sorting.count, span), sorting.length - key)))};
    };
    const List first = listAt(start), second = listAt(start + span);
    const Sym left = named("left", min(first.length + second.length, sorting.count) - merged);
    when(lessThan(0, left), [&] {
      const Sym taken = takenFromFirst(records, first, second, merged);
      const auto after = [](List list, Sym skipped) {
        return List{list.offset + skipped * RecordWords, list.length - skipped};
      };
      mergePiece(records, after(first, taken), after(second, merged - taken), max(1, min(left, KeysPerTile)),
                 recordOffset(to, line, start + merged));
    });
  });
}

/// Only a line whose wanted records reach the key of infinity is read again.
void SortBuilder::mendLongLines(Value *records, Sym base) {
  const Sym chunks = ceilDiv(sorting.length, KeysPerTile);
  grid(sorting.lines, {sorting.buffer, records}, [&](Sym line) {
    const auto forEachKey = [&](KeyVisitor visit) {
      loop("chunk", chunks, [&](Sym chunk) {
        Value *loaded = loadChunk(line, chunk), *bits = alias(storageOf(loaded), loaded->type.withDType(I32));
        loop("key", bits->type.valid[1], [&](Sym key) { visit(get(bits, key), chunk * KeysPerTile + key); });
      });
    };
    const Sym end = recordOffset(base, line, sorting.descending ? 0 : sorting.count - 1);
    const Sym endBits = get(loadRow(I32, 1, 1, records, end), 0);
    when(equalTo(endBits, sorting.descending ? InfinityBits : InfinityBits + INT32_MIN), [&] {
      Value *hasNan = withValid(declare("found", I32, 1, 1), 1, 1);
      set(hasNan, 0, 0);
      loop("chunk", chunks, [&](Sym chunk) {
        when(startsWithNan(peakOf(loadChunk(line, chunk))), [&] { set(hasNan, 0, 1); });
      });
      when(get(hasNan, 0),
           [&] { mendLine(forEachKey, records, recordOffset(base, line, 0) + 1, RecordWords); });
    });
  });
}

void SortBuilder::storeIndices(Value *records, Sym base) {
  const Syms counts{sorting.lines, ceilDiv(sorting.count, KeysPerTile)};
  grid(product(counts), {sorting.buffer, records}, [&](Sym trip) {
    const Syms at = delinearize(trip, counts);
    const Sym line = at[0], start = at[1] * KeysPerTile,
              count = max(1, min(KeysPerTile, sorting.count - start));
    Value *loaded = loadRow(F32, KeysPerTile * RecordWords, count * RecordWords, records,
                            recordOffset(base, line, start));
    transfer(Opcode::StoreVec, withValid(indicesOf(storageOf(loaded), count), 1, count), sorting.buffer,
             sorting.offsetOf(line) + start);
  });
}

void SortBuilder::sortLongLines() {
  Value *records = builder.alloc(F32, {2, sorting.lines, sorting.length * RecordWords});
  const auto halfAfter = [&](Sym levels) { return floorMod(levels, 2) * recordOffset(0, sorting.lines, 0); };
  const Sym levels = named("levels", apply(ScalarOp::BitWidth, ceilDiv(sorting.length, KeysPerTile) - 1));
  sortChunks(records);
  loop("level", levels, [&](Sym level) {
    mergeLevel(records, halfAfter(level), halfAfter(level + 1),
               named("span", KeysPerTile * apply(ScalarOp::ShiftLeft, 1, level)));
  });
  mendLongLines(records, halfAfter(levels));
  storeIndices(records, halfAfter(levels));
}

} // namespace ptoc::ascend
