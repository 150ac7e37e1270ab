// f32 has no key above infinity, so a sort leaves NaNs and infinities mixed, in the order of their positions.
// That is rare, and the scalar unit puts it right.
#include "Target/Ascend/Lower/Sort/SortBuilder.h"

namespace ptoc::ascend {

using enum DType;

Sym SortBuilder::isNan(Sym bits) { return lessThan(InfinityBits, apply(ScalarOp::And, bits, INT32_MAX)); }

Value *SortBuilder::peakOf(Value *loaded) const {
  const Sym rows = loaded->type.valid[0];
  Value *peaks = declare("peaks", F32, 1, rowsOf(loaded->type));
  Value *column = alias(peaks, {F32, {peaks->type.shape[1], 1}, {rows, 1}});
  column->definer->set(attr::layout(isa::Layout::ColMajor));
  emit(Opcode::RowMax, {column, loaded});
  return rowsOf(loaded->type) == 1 ? peaks : peakOf(withValid(peaks, 1, rows));
}

Sym SortBuilder::startsWithNan(Value *peak) const { return isNan(get(flat(peak, I32, 1), 0)); }

void SortBuilder::mendLine(llvm::function_ref<void(KeyVisitor)> forEachKey, Value *buffer, Sym offset,
                           Sym step) {
  // A position on its way to GM, and two counters.
  constexpr int64_t Position = 0, Infinities = 1, Nans = 2, Cells = 3;
  Value *storage = declare("cells", I32, 1, Cells), *cells = withValid(storage, 1, Cells);
  const auto countEach = [&](llvm::function_ref<void(Sym before, Sym position)> visit) {
    forEachKey([&](Sym bits, Sym position) {
      when(logicalOr(isNan(bits), equalTo(bits, InfinityBits)), [&] {
        const Sym counter = Infinities + isNan(bits), before = get(cells, counter);
        set(cells, counter, before + 1);
        visit(before, position);
      });
    });
  };
  set(cells, Infinities, 0);
  set(cells, Nans, 0);
  countEach([](Sym, Sym) {});
  const Sym infinities = get(cells, Infinities), nans = get(cells, Nans);
  when(lessThan(0, min(infinities, nans)), [&] {
    set(cells, Infinities, sorting.descending ? nans : sorting.length - nans - infinities);
    set(cells, Nans, sorting.descending ? 0 : sorting.length - nans);
    countEach([&](Sym rank, Sym position) {
      when(lessThan(rank, sorting.count), [&] {
        set(cells, Position, position);
        transfer(Opcode::StoreVec, withValid(storage, 1, 1), buffer, offset + rank * step);
      });
    });
  });
}

} // namespace ptoc::ascend
