// Reads and writes of whole slices, at positions that a vector gives.
#include "Frontend/Builtins/IndexedSlices.h"

#include "Frontend/Builtins/BoxWrite.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

namespace ptoc::frontend {
namespace {

/// A vector of indices laid along `axis`, and stretched along the others.
Value *alongAxis(Emitter &emitter, Value *index, int axis, int rank) {
  Type type = Type::whole(index->type.dtype, Syms(rank, 1));
  type.shape[axis] = index->type.shape[0];
  type.valid[axis] = index->type.valid[0];
  return reshaped(emitter, index, std::move(type));
}

Builder::Attrs withSkip(Builder::Attrs attrs, Skip skip) {
  if (skip)
    attrs.push_back(attr::skip(*skip));
  return attrs;
}

void scatter(Emitter &emitter, const SliceWrite &write, bool adds) {
  Builder::Attrs attrs{attr::shape(write.shape), attr::extent(write.extent), attr::axis(write.axis)};
  if (adds)
    attrs.push_back(attr::add(true));
  Value *index = alongAxis(emitter, write.index, write.axis, write.source->type.rank());
  emitter.build().op(OpKind::Scatter, {write.source, index, emitter.buffers.storageOf(write.buffer)},
                     withSkip(std::move(attrs), write.skip));
}

/// Adds the source to the slices `index` of `start` in f32, and rounds the result to the type of `start`.
Value *summed(Emitter &emitter, const SliceWrite &write, Value *start, Value *index, Skip skip) {
  const Builder builder = emitter.build();
  const Type &type = start->type;
  Value *totals = builder.alloc(DType::F32, type.shape);
  builder.write(builder.cast(start, DType::F32), totals, Syms(type.rank(), 0), type.valid);
  scatter(emitter,
          {builder.cast(write.source, DType::F32), index, totals, type.shape, write.extent, write.axis, skip},
          /*adds=*/true);
  return builder.cast(corner(emitter, builder.read(totals), type.shape, type.valid), type.dtype);
}

void addToWholeBuffer(Emitter &emitter, const SliceWrite &write) {
  Value *sums = summed(emitter, write, emitter.contentsOf(write.buffer), write.index, write.skip);
  writeBox(emitter, write.buffer, {sums, Syms(write.shape.size(), 0), write.shape});
}

/// Touches only the slices that are named. Each is summed at the last position that names it, and as
/// duplicates are written in order, that sum is what stays in the buffer.
void addToNamedSlices(Emitter &emitter, SliceWrite write) {
  const Builder builder = emitter.build();
  const Sym count = write.extent[write.axis], slices = write.shape[write.axis];
  Value *index = write.index = corner(emitter, write.index, write.index->type.shape, count);
  // Counted from 1, as a skipped index reads 0.
  Value *ordinals = builder.iota(DType::I32, 1, 0, index->type.shape[0], count);
  ordinals->definer->set(attr::start(1));
  Value *lastUses = builder.alloc(DType::I32, slices);
  lastUses->definer->set(attr::zero(true));
  replaceSlices(emitter, {ordinals, index, lastUses, {slices}, {count}, 0, write.skip});
  Value *last = elementwise(emitter, OpKind::Sub,
                            {selectSlices(emitter, builder.read(lastUses), 0, index, write.skip), Sym(1)});

  Value *present = selectSlices(emitter, emitter.contentsOf(write.buffer), write.axis, index, write.skip);
  write.source = summed(emitter, write, present, last, write.skip ? Skip(-1) : std::nullopt);
  replaceSlices(emitter, write);
}

} // namespace

void replaceSlices(Emitter &emitter, const SliceWrite &write) { scatter(emitter, write, /*adds=*/false); }

void addSlices(Emitter &emitter, const SliceWrite &write) {
  const DType dtype = write.buffer->type.dtype;
  const Sym count = write.extent[write.axis];
  if (!isFloat(dtype) || dtype == DType::F32 || (!isCoded(dtype) && provablyLessOrEqual(count, 1)))
    return scatter(emitter, write, /*adds=*/true);
  // The work stays in proportion to the source, however large the buffer is.
  const Sym isSparse = logicalAnd(lessThan(2 * count, write.shape[write.axis]), fitsIn(count, DType::I32));
  if (isSparse.isConstant())
    return isSparse == 1 ? addToNamedSlices(emitter, write) : addToWholeBuffer(emitter, write);
  Op *choice = emitter.control().branch(isSparse);
  {
    const Emitter::Inside inside(emitter, choice->regions[0], false, isSparse);
    addToNamedSlices(emitter, write);
  }
  const Emitter::Inside inside(emitter, choice->regions[1], false, logicalNot(isSparse));
  addToWholeBuffer(emitter, write);
}

Value *selectSlices(Emitter &emitter, Value *x, int axis, Value *index, Skip skip) {
  Type type = x->type;
  type.shape[axis] = index->type.shape[0];
  type.valid[axis] = index->type.valid[0];
  return emitter.value(OpKind::Gather, {x, alongAxis(emitter, index, axis, type.rank())}, type,
                       withSkip({attr::axis(axis)}, skip));
}

} // namespace ptoc::frontend
