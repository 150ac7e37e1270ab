// A graph writes boxes of a buffer's own shape, so a box of an alias is carried over to that shape: first
// neighbouring axes are merged, and then axes are split. Most boxes stay one box. For the others,
//
//   merging [A, B], when only a part of B is written:   a loop writes one row on each trip
//   splitting into [A, B], at any offset:               the end of a row, whole rows, the start of a row
#include "Frontend/Builtins/BoxWrite.h"

#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace ptoc::frontend {
namespace {

/// One axis of a box: `count` of its `size` positions.
struct Span {
  Sym size, offset, count;
  int64_t step = 1;

  bool isWhole() const { return offset == 0 && step == 1 && provablyEqual(count, size); }
  bool isSingle() const { return provablyLessOrEqual(count, 1); }
};

/// `source` has exactly the elements of the box, in row-major order.
struct Box {
  Value *source;
  llvm::SmallVector<Span, MaxRank> spans;

  Syms each(Sym Span::*field) const {
    return Syms(llvm::map_range(spans, [&](const Span &span) { return span.*field; }));
  }
};

/// Merges `axis` with the next; or if `inner` is given, splits it into `outer` rows of that size.
struct Regrouping {
  int axis;
  Sym outer = 0;
  std::optional<Sym> inner = {};
};

/// The first axes of the smallest last parts of two shapes that have equally many elements.
std::pair<size_t, size_t> lastGroup(llvm::ArrayRef<Sym> from, llvm::ArrayRef<Sym> to) {
  for (size_t i = from.size(); --i > 0;)
    for (size_t j = to.size(); --j > 0;)
      if (product(from.drop_front(i)) == product(to.drop_front(j)))
        return {i, j};
  return {0, 0};
}

/// All merges come first, so that no shape on the way has more axes than both of these.
std::vector<Regrouping> regroupings(llvm::ArrayRef<Sym> from, llvm::ArrayRef<Sym> to) {
  std::vector<Regrouping> plan;
  llvm::SmallVector<llvm::ArrayRef<Sym>> groups;
  while (!from.empty()) {
    const auto [first, firstNew] = lastGroup(from, to);
    plan.insert(plan.end(), from.size() - first - 1, {static_cast<int>(first)});
    groups.push_back(to.drop_front(firstNew));
    from = from.take_front(first);
    to = to.take_front(firstNew);
  }
  int axis = 0;
  for (llvm::ArrayRef<Sym> sizes : llvm::reverse(groups))
    for (; !sizes.empty(); sizes = sizes.drop_front(), ++axis)
      if (sizes.size() > 1)
        plan.push_back({axis, sizes.front(), product(sizes.drop_front())});
  return plan;
}

/// `a / b`, if that is known to be whole.
std::optional<Sym> wholeQuotient(Sym a, Sym b) {
  if (a == 0)
    return 0;
  if (b.constant() > 0 && provablyDivisible(a, *b.constant()))
    return floorDiv(a, b);
  return b == 0 ? std::nullopt : divideExactly(a, b);
}

class AliasWriter {
public:
  AliasWriter(Emitter &emitter, Value *storage) : emitter(emitter), storage(storage) {}

  void write(const Box &box, llvm::ArrayRef<Regrouping> plan) {
    emitter.step();
    if (llvm::is_contained(box.each(&Span::count), 0))
      return;
    if (!plan.empty())
      return plan.front().inner ? split(box, plan) : merge(box, plan);
    const Syms steps(llvm::map_range(box.spans, [](const Span &span) { return Sym(span.step); }));
    writeBox(emitter, storage, {shaped(box), box.each(&Span::offset), box.each(&Span::count), steps});
  }

private:
  Value *shaped(const Box &box) {
    return reshaped(emitter, box.source, Type::whole(storage->type.dtype, box.each(&Span::count)));
  }

  /// The `count` elements from the `first` on `axis`.
  Box part(Box box, int axis, Sym first, Sym count) {
    Value *whole = shaped(box);
    Span &span = box.spans[axis];
    span.offset = span.offset + first * span.step;
    span.count = emitter.named(count);
    Syms start(box.spans.size(), 0);
    start[axis] = first;
    box.source = emitter.value(OpKind::View, {whole}, Type::whole(whole->type.dtype, box.each(&Span::count)),
                               {attr::offsets(start)});
    return box;
  }

  void repeat(Sym trips, llvm::function_ref<void(Sym)> body) {
    Op *loop = emitter.control().loop("row", 0, trips);
    const Emitter::Inside inside(emitter, loop->body(), true, 1);
    body(*loop->variable);
  }

  void merge(Box box, llvm::ArrayRef<Regrouping> plan) {
    const int axis = plan.front().axis;
    const Span outer = box.spans[axis], inner = box.spans[axis + 1];
    int64_t step = inner.step;
    if (!outer.isSingle() && (outer.step != 1 || !inner.isWhole())) {
      if (!inner.isSingle() || inner.size.constant() < 1 || fitsIn(inner.size * outer.step, DType::I32) != 1)
        return repeat(outer.count, [&](Sym row) { write(part(box, axis, row, 1), plan); });
      step = *inner.size.constant() * outer.step;
    }
    box.spans[axis] = {outer.size * inner.size, outer.offset * inner.size + inner.offset,
                       outer.count * inner.count, step};
    box.spans.erase(box.spans.begin() + axis + 1);
    write(box, plan.drop_front());
  }

  void split(const Box &box, llvm::ArrayRef<Regrouping> plan) {
    const int axis = plan.front().axis;
    const Span span = box.spans[axis];
    const Sym rows = plan.front().outer, width = plan.front().inner.value_or(1), divisor = max(width, 1);
    const auto writeAs = [&](Box piece, const Span &outer, const Span &inner) {
      piece.spans[axis] = outer;
      piece.spans.insert(piece.spans.begin() + axis + 1, inner);
      write(piece, plan.drop_front());
    };
    const auto writeRows = [&](const Box &piece, Sym first, Sym count, int64_t step = 1) {
      writeAs(piece, {rows, first, count, step}, {width, 0, width});
    };
    const auto writeInRow = [&](const Box &piece, Sym row, Sym column) {
      writeAs(piece, {rows, row, 1}, {width, column, piece.spans[axis].count, span.step});
    };
    if (span.isWhole())
      return writeRows(box, 0, rows);
    if (width == 1)
      return writeRows(box, span.offset, span.count, span.step);
    if (rows == 1)
      return writeInRow(box, 0, span.offset);

    const std::optional<Sym> alignedRow = wholeQuotient(span.offset, width);
    const Sym row = alignedRow.value_or(floorDiv(span.offset, divisor));
    const Sym column = alignedRow ? 0 : floorMod(span.offset, divisor);
    if (span.isSingle() || provablyLessOrEqual(span.count * span.step, leastRoom(column, span.offset, width)))
      return writeInRow(box, row, column);
    if (const auto count = wholeQuotient(span.count, width); count && alignedRow && span.step == 1)
      return writeRows(box, row, *count);
    if (const auto rowStep = wholeQuotient(span.step, width); rowStep && rowStep->constant())
      return writeAs(box, {rows, row, span.count, *rowStep->constant()}, {width, column, 1});
    if (span.step != 1) {
      const auto countBefore = [&](Sym i) {
        return min(ceilDiv(max(i * width - column, 0), span.step), span.count);
      };
      return repeat(ceilDiv(column + span.count * span.step, divisor), [&](Sym i) {
        const Sym first = countBefore(i);
        writeInRow(part(box, axis, first, max(countBefore(i + 1) - first, 0)), row + i,
                   column + first * span.step - i * width);
      });
    }
    const Sym head = emitter.named(alignedRow ? 0 : min(span.count, floorMod(-span.offset, divisor)));
    const Sym rest = max(span.count - head, 0), wholeRows = floorDiv(rest, divisor);
    const Sym nextRow = alignedRow.value_or(ceilDiv(span.offset, divisor));
    writeInRow(part(box, axis, 0, head), row, column);
    writeRows(part(box, axis, head, wholeRows * width), nextRow, wholeRows);
    writeInRow(part(box, axis, head + wholeRows * width, floorMod(rest, divisor)), nextRow + wholeRows, 0);
  }

  /// What is surely left of a row from `column`, where `offset` falls.
  static Sym leastRoom(Sym column, Sym offset, Sym width) {
    if (column.isConstant() || !width.constant())
      return width - column;
    return std::gcd(offset.divisor(), *width.constant());
  }

  Emitter &emitter;
  Value *storage;
};

} // namespace

void writeBox(Emitter &emitter, Value *buffer, BoxWrite write) {
  Value *storage = emitter.buffers.storageOf(buffer), *x = write.source;
  const Syms &shape = buffer->type.shape;
  if (shape == storage->type.shape) {
    Op *op = emitter.build().op(OpKind::Write, {x, storage},
                                {attr::offsets(write.offsets), attr::extent(write.extent)});
    if (llvm::any_of(write.steps, [](Sym step) { return step != 1; }))
      op->set(attr::steps(write.steps));
    return;
  }
  Type stretched = x->type;
  for (auto [size, valid, count] : llvm::zip(stretched.shape, stretched.valid, write.extent))
    if (size == 1 && !provablyLessOrEqual(count, 1))
      size = valid = count;
  if (stretched != x->type)
    x = emitter.value(OpKind::Broadcast, {x}, stretched);
  Box box{corner(emitter, x, write.extent, write.extent), {}};
  write.steps.resize(shape.size(), 1);
  for (auto [size, offset, count, step] : llvm::zip(shape, write.offsets, write.extent, write.steps))
    box.spans.push_back({size, offset, count, step.constantWord()});
  AliasWriter(emitter, storage).write(box, regroupings(shape, storage->type.shape));
}

} // namespace ptoc::frontend
