// Each trip sorts as many whole lines as fit one tile.
#include "Passes/ProvenBound.h"
#include "Target/Ascend/Lower/Sort/SortBuilder.h"

namespace ptoc::ascend {

using enum DType;

void SortBuilder::sortShortLines(Packing packing, int cores) {
  // A constant number of lines is cut into as many trips for each core.
  const int64_t mostRows = KeysPerTile / packing.width;
  const int64_t rounds = ceilDiv(sorting.lines.constant().value_or(1), cores * mostRows);
  const Sym linesPerTrip = max(1, min(mostRows, ceilDiv(sorting.lines, rounds * cores)));
  packing.rows = provenBoundOf(linesPerTrip);
  const Sym length = max(1, min(sorting.length, packing.width));
  const Sym count = max(1, min(sorting.count, packing.width));

  grid(ceilDiv(sorting.lines, linesPerTrip), sorting.buffer, [&](Sym trip) {
    const Sym first = trip * linesPerTrip, lines = max(1, min(linesPerTrip, sorting.lines - first));
    Value *storage = declare("load", F32, packing.rows, packing.width);
    Value *loaded = withValid(storage, lines, length);
    transfer(Opcode::LoadVec, loaded, sorting.buffer, sorting.offsetOf(first), sorting.pitch);
    Value *peak = peakOf(loaded);
    Value *indices = indicesOf(sortTile(loaded, packing, 0, count), (lines - 1) * packing.width + count);
    transfer(Opcode::StoreVec, alias(indices, {I32, storage->type.shape, {lines, count}}), sorting.buffer,
             sorting.offsetOf(first), sorting.pitch);

    when(startsWithNan(peak), [&] {
      Value *bits = alias(storage, loaded->type.withDType(I32));
      loop("line", lines, [&](Sym line) {
        const auto forEachKey = [&](KeyVisitor visit) {
          loop("key", length, [&](Sym key) { visit(get(bits, line * packing.width + key), key); });
        };
        mendLine(forEachKey, sorting.buffer, sorting.offsetOf(first + line), 1);
      });
    });
  });
}

} // namespace ptoc::ascend
