#include "Frontend/Builtins/IndexCheck.h"

#include "Frontend/Builtins/IndexRange.h"
#include "Frontend/Semantics/Shapes.h"

namespace ptoc::frontend {
namespace {

/// The control program checks this many in about the time that it takes to wait for the device.
constexpr int64_t MostCheckedSingly = 1 << 14;

void checkSingly(Emitter &emitter, const Indices &indices, Syms position = {}) {
  if (position.size() < indices.extent.size()) {
    Op *loop = emitter.control().loop("at", 0, indices.extent[position.size()]);
    const Emitter::Inside inside(emitter, loop->body(), true, 1);
    position.push_back(*loop->variable);
    return checkSingly(emitter, indices, position);
  }
  const Sym value = *emitter.control()
                         .binder(OpKind::Element, "index", {indices.tensor}, {attr::index(position)})
                         ->variable;
  const Sym isInside = logicalAnd(lessOrEqual(0, value), lessThan(value, indices.limit));
  emitter.checkAtRunTime(indices.skip ? logicalOr(isInside, equalTo(value, *indices.skip)) : isInside,
                         ErrorCode::ViewOutOfRange,
                         Message("'", emitter.operation, "' got the index ", value, " at position ", position,
                                 ", but there are ", indices.limit, " ", indices.things));
}

void checkSinglyInto(Emitter &emitter, Region &region, const Indices &indices) {
  const Emitter::Inside inside(emitter, region, false, 1);
  checkSingly(emitter, indices);
}

/// Lets the device find the least and greatest index, and looks for the culprit only if those are suspect.
void checkInBulk(Emitter &emitter, const Indices &indices) {
  const Builder builder = emitter.control();
  Value *least = corner(emitter, indices.tensor, indices.tensor->type.shape, indices.extent),
        *greatest = least;
  const int rank = least->type.rank();
  for (int axis = rank; axis-- > 0;) {
    least = builder.reduce(Reduction::Min, least, axis);
    greatest = builder.reduce(Reduction::Max, greatest, axis);
  }
  const auto scalarOf = [&](llvm::StringRef name, Value *x) {
    return *builder.binder(OpKind::Element, name, {x}, {attr::index(Syms(rank, 0))})->variable;
  };
  const Sym isLow = lessThan(scalarOf("least", least), indices.skip == -1 ? -1 : 0);
  const Sym isHigh = lessOrEqual(indices.limit, scalarOf("greatest", greatest));
  checkSinglyInto(emitter, builder.branch(logicalOr(isLow, isHigh))->body(), indices);
}

} // namespace

void checkIndices(Emitter &emitter, const Indices &indices) {
  if (const std::optional<Sym> highest = highestIndexIn(indices.tensor);
      highest && provablyLess(*highest, indices.limit))
    return;
  const Sym areMany = indices.pickSlices ? 0 : lessThan(MostCheckedSingly, product(indices.extent));
  if (areMany == 1)
    return checkInBulk(emitter, indices);
  // A check that may wait for the device would keep an enclosing loop out of a task.
  if (areMany == 0 || emitter.depth() > 0)
    return checkSingly(emitter, indices);
  Op *choice = emitter.control().branch(areMany);
  checkSinglyInto(emitter, choice->regions[1], indices);
  const Emitter::Inside inside(emitter, choice->regions[0], false, areMany);
  checkInBulk(emitter, indices);
}

} // namespace ptoc::frontend
