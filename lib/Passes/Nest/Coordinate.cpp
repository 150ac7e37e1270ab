#include "Passes/Nest/Coordinate.h"

#include "IR/Graph.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

void Coordinate::add(const Coordinate &other, Sym factor) {
  offset = offset + other.offset * factor;
  for (const auto &[axis, step] : other.terms)
    terms.push_back({axis, step * factor});
}

Sym Coordinate::length(llvm::ArrayRef<Sym> extent) const {
  Sym length = 1;
  for (const auto &[axis, step] : terms)
    length = length + (extent[axis] - 1) * step;
  return length;
}

Unreshaped unreshape(const Coordinates &index, llvm::ArrayRef<Sym> shape, llvm::ArrayRef<Sym> sourceShape,
                     llvm::ArrayRef<Sym> extent) {
  Coordinate rest;
  for (auto [coordinate, stride] : llvm::zip(index, contiguousStrides(shape)))
    rest.add(coordinate, stride);
  Coordinates source(sourceShape.size());
  for (size_t axis = source.size() - 1; axis > 0; --axis) {
    const Sym size = sourceShape[axis];
    if (size == 0)
      return {};
    Coordinate &inner = source[axis], outer;
    if (const std::optional<Sym> rows = rest.offset == 0 ? 0 : divideExactly(rest.offset, size))
      outer.offset = *rows;
    else if (size.isConstant())
      std::tie(outer.offset, inner.offset) =
          std::pair(floorDiv(rest.offset, size), floorMod(rest.offset, size));
    else
      return {};
    for (const Coordinate::Term &term : rest.terms)
      if (const std::optional<Sym> rows = divideExactly(term.step, size))
        outer.terms.push_back({term.axis, *rows});
      else
        inner.terms.push_back(term);
    if (!inner.terms.empty() && !provablyLessOrEqual(inner.offset + inner.length(extent), size)) {
      if (inner.terms.size() > 1)
        return {};
      return {{}, Unreshaped::Overrun{inner.terms[0], size - inner.offset, size}};
    }
    rest = std::move(outer);
  }
  source[0] = std::move(rest);
  return {source};
}

} // namespace ptoc
