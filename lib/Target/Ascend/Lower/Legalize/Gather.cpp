// A DMA for each element is slow. Where the indices of a tile lie close together, it is faster to load the
// source a chunk at a time and pick from each chunk in UB.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

constexpr int64_t ChunkSizes[] = {16, 256}; ///< The least, along rows and along columns.
constexpr int64_t MostChunks = 256;
/// A row of the source is one chunk if it is no more than this many times as long as a row of the result.
constexpr int64_t WholeSourceRatio = 4, LongestWholeSource = 8192;

class ChunkedGather {
public:
  ChunkedGather(Expander &in, const Op &load)
      : in(in), load(load), result(load.result->type), size(IndexedOp(load).size()),
        strides(StridedOp(load).strides()) {
    // The index takes the place of a tile axis that the source does not move along.
    for (int candidate : {0, 1})
      if (isStill(candidate) && (!axis || IndexedOp(load).step() == 1))
        axis = candidate;
    if (!axis)
      return;
    const int64_t picked = *result.shape[*axis].constant();
    chunk = std::clamp(size.range().high, int64_t{1}, std::max(ChunkSizes[*axis], picked));
    if (axis == 1 && size.isConstant() &&
        size.constant() <= std::min(WholeSourceRatio * picked, LongestWholeSource))
      chunk = std::max(chunk, *size.constant());
  }

  Expr build() {
    const Expr index = convert(in.wrap(load.operands[1]), DType::I32, Rounding::TiesToEven, true);
    const Expr zero = in.splat(0, result.dtype);
    if (provablyLessOrEqual(size, chunk) && !IndexedOp(load).skip())
      return pick(index, 0);

    const Expr total = in.variable(result);
    const auto merge = [&](Sym start) {
      const Expr local = index - in.splat(start, DType::I32), within = larger(smaller(local, chunk - 1), 0);
      in.assign(where(isEqual(local, within), pick(within, start), total), total);
    };
    const Sym first = floorDiv(max(in.reduceAll(index, Reduction::Min), 0), chunk);
    const Sym count = floorDiv(min(in.reduceAll(index, Reduction::Max), size - 1), chunk) - first + 1;
    const Sym pays = lessOrEqual(count, min(MostChunks, product(result.valid)));
    in.when(
        logicalAnd(pays, lessOrEqual(size, INT32_MAX)),
        [&] {
          in.assign(zero, total);
          in.loop("chunk", count, [&](Sym i) { merge((first + i) * chunk); });
          if (IndexedOp(load).skip() && *IndexedOp(load).skip() >= 0)
            in.assign(where(isEqual(in.wrap(load.operands[1]), *IndexedOp(load).skip()), zero, total), total);
        },
        [&] { in.assign(in.wrap(in.builder.value(load.kind, load.operands, result, load.attrs)), total); });
    return total;
  }

private:
  bool isStill(int along) const { return result.shape[along] == 1 || strides[along] == 0; }

  /// The elements at `start + local`, where `local` lies within a chunk.
  Expr pick(Expr local, Sym start) const {
    Type type = result;
    Syms steps = strides;
    for (int along : {0, 1})
      if (isStill(along))
        type.shape[along] = type.valid[along] = 1;
    if (chunk > 1) {
      type.shape[*axis] = chunk;
      type.valid[*axis] = max(1, min(chunk, size - start));
      steps[*axis] = IndexedOp(load).step();
    }
    const Sym offset = StridedOp(load).offset() + start * IndexedOp(load).step();
    const Expr source = in.wrap(in.builder.value(OpKind::Load, {load.operands[0]}, type,
                                                 {attr::offset(offset), attr::strides(steps)}));
    return chunk > 1 ? pickFrom(source, local) : source;
  }

  Expr pickFrom(Expr source, Expr local) const {
    const Type &type = source.type();
    const int other = 1 - *axis;
    const auto scaled = [&](Expr position, int along) {
      return along == 1 || isColumn(type) ? position : position * gatherPitchOf(type);
    };
    Expr position = scaled(local, *axis);
    if (type.shape[other] != 1)
      position = position + scaled(in.positions(result, other), other);
    return gatherFrom(source, position, result);
  }

  Expander &in;
  const Op &load;
  const Type &result;
  Sym size;
  Syms strides;
  std::optional<int> axis;
  int64_t chunk = 1;
};

} // namespace

int64_t gatherPitchOf(const Type &source) {
  return colsOf(storageTypeOf(sizeOf(source.dtype) == 1 ? source.withDType(DType::F16) : source));
}

Expr gatherFrom(Expr source, Expr positions, const Type &result) {
  Expander &in = *source.owner;
  if (sizeOf(source.dtype()) == 1)
    return in.wrap(
        in.builder.cast(gatherFrom(convert(source, DType::F16), positions, result).value, source.dtype()));
  return in.wrap(in.builder.value(OpKind::Instr, {source.value, in.materialize(positions, result).value},
                                  result.withDType(source.dtype()), {attr::instruction(InstrKind::Gather)}));
}

Expr expandIndexedLoad(Expander &in, const Op &load) { return ChunkedGather(in, load).build(); }

} // namespace ptoc::ascend
