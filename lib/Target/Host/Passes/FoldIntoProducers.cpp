// With a single row, a product uses each element of its other operand once. So that is done in registers:
//
//   nest [16, 128, 32] {                        nest [16, 128, 32] axis=1 {
//     %w = cast(%codes) * %scales                 %parts = sum(cast(%codes) * %scales * %x)
//   }                                    =>     }
//   nest [1, 16] { %y = %x @ %w }               nest [16, 32] axis=1 { %sums = sum(%parts) }
//                                               nest [16] { %y = %sums }
#include "Target/Host/Passes/FoldIntoProducers.h"

#include "IR/Cloner.h"
#include "Passes/Nest/EmptyProduct.h"
#include "Passes/Nest/Nest.h"
#include "Target/Host/Passes/Producers.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::host {
namespace {

/// Where a store lies in the operand. One of its axes is that of the lines, and the others share the depth.
struct Placement {
  Op *store;
  int lineAxis = -1;
  Sym start = 0; ///< Along the depth, as are the steps.
  Syms steps = {};
};

class Folder {
public:
  Folder(Function &kernel, const Op &nest, int side)
      : builder(Builder(kernel, built).like(*matmulOf(nest))), nest(nest),
        operand(*matmulOf(nest)->operands[side]->definer), row(*matmulOf(nest)->operands[1 - side]->definer),
        lineAxis(side), lines(NestOp(nest).extent()[side]), depth(operand.result->type.valid[1 - side]),
        lineStride(StridedOp(operand).strides()[side]), depthStride(StridedOp(operand).strides()[1 - side]) {}

  bool match(const Region &region) {
    int readers = 0;
    walk(region,
         [&](const Op &op) { readers += op.result && llvm::is_contained(op.operands, operand.operands[0]); });
    if (readers != 1)
      return false;
    Sym covered = 0;
    for (const auto &[producer, store] : producersOf(operand.operands[0], region, region.size() - 1)) {
      const std::optional<Placement> placement = place(store);
      std::vector<Placement> &others = placements[producer];
      if (!placement || sweptAxisOf(*producer) || matmulOf(*producer) ||
          NestOp(producer).extent() != llvm::ArrayRef(store.extent) ||
          (!others.empty() && others.front().lineAxis != placement->lineAxis) ||
          isWrittenBetween(row.operands[0], region, producer, region[region.size() - 2]))
        return false;
      others.push_back(*placement);
      Syms deep = store.extent;
      deep[placement->lineAxis] = 1;
      covered = covered + product(deep);
    }
    return provablyPositive(depth) && covered == depth && isFloat(operand.result->type.dtype);
  }

  Region build(const Region &region) {
    llvm::SmallVector<Value *> sums;
    for (Op *op : llvm::drop_end(region)) {
      if (const auto *found = placements.find(op); found != placements.end()) {
        sums.push_back(sumOf(*op, found->second));
        for (const Placement &placement : found->second)
          llvm::erase(op->body(), placement.store);
      }
      builder.append(*op); // A producer is dead now, unless it stores something else too.
    }
    Op *epilogue = epilogueOf(builder, nest, [&](const Builder &body) {
      Syms strides(2, 0);
      strides[lineAxis] = 1;
      Value *total = nullptr;
      for (Value *sum : sums) {
        Value *own = load(body, sum, 0, strides, NestOp(nest).extent());
        total = total ? body.elementwise(OpKind::Add, {total, own}) : own;
      }
      return total;
    });
    if (!isSingledOut(*epilogue, 1 - lineAxis))
      remapAxes(*epilogue, {lineAxis});
    builder.append(*epilogue);
    return std::move(built);
  }

private:
  std::optional<Placement> place(const Access &store) const {
    const auto alongDepth = [&](Sym distance) {
      return distance == 0 ? 0 : divideExactly(distance, depthStride);
    };
    const std::optional<Sym> start = alongDepth(store.offset - StridedOp(operand).offset());
    if (!start || store.dtype != operand.result->type.dtype || store.extent.size() < 2)
      return std::nullopt;
    Placement placement{store.op, -1, *start};
    Sym last = *start;
    for (auto [axis, stride, size] : llvm::enumerate(store.strides, store.extent)) {
      const bool isLines = stride == lineStride && size == lines && placement.lineAxis < 0;
      const std::optional<Sym> step = isLines ? 0 : alongDepth(stride);
      if (!step || (!isLines && !size.isConstant()))
        return std::nullopt;
      placement.lineAxis = isLines ? static_cast<int>(axis) : placement.lineAxis;
      placement.steps.push_back(*step);
      last = last + *step * (size - 1);
    }
    const bool fits = placement.lineAxis >= 0 && provablyNonNegative(*start) && provablyLess(last, depth);
    return fits ? std::optional(placement) : std::nullopt;
  }

  static Value *load(const Builder &at, Value *buffer, Sym offset, const Syms &strides,
                     llvm::ArrayRef<Sym> extent, DType dtype = DType::F32) {
    return at.value(OpKind::Load, {buffer}, Type::whole(dtype, extent),
                    {attr::offset(offset), attr::strides(strides)});
  }

  /// Stores `x` in a new temporary, which is allocated before the last nest.
  Value *storeAnew(const Builder &body, Value *x, const Syms &extent) {
    Op *holder = built.back();
    built.pop_back();
    Value *buffer = builder.alloc(DType::F32, {product(boundsOf(extent))});
    builder.append(*holder);
    body.op(OpKind::Store, {x, buffer},
            {attr::offset(0), attr::strides(stridesOf(extent)), attr::extent(extent)});
    return buffer;
  }

  static Syms boundsOf(llvm::ArrayRef<Sym> extent) {
    return llvm::to_vector<4>(llvm::map_range(extent, [](Sym size) { return Sym(size.range().high); }));
  }
  static Syms stridesOf(llvm::ArrayRef<Sym> extent) {
    Syms strides = contiguousStrides(boundsOf(extent));
    for (auto [stride, size] : llvm::zip(strides, extent))
      stride = size == 1 ? 0 : stride;
    return strides;
  }

  Builder openNest(llvm::ArrayRef<Sym> extent) {
    return builder.into(builder.op(OpKind::Nest, {}, {attr::extent(extent)})->body());
  }

  /// A load of the elements of the row that meet a store's. All lines read them, so they are first made
  /// contiguous and wide.
  std::function<Value *(const Builder &)> partnersOf(const Placement &placement, Syms extent) {
    extent[placement.lineAxis] = 1;
    const Sym stride = StridedOp(row).strides()[lineAxis];
    Syms strides;
    for (Sym step : placement.steps)
      strides.push_back(step * stride);
    const Sym offset = StridedOp(row).offset() + placement.start * stride;
    const DType dtype = row.result->type.dtype;
    const auto inPlace = [=, buffer = row.operands[0]](const Builder &at) {
      return at.cast(load(at, buffer, offset, strides, extent, dtype), DType::F32);
    };
    if (extent.back() == 1 || (dtype == DType::F32 && strides.back() == 1))
      return inPlace;
    const Builder body = openNest(extent);
    Value *copy = storeAnew(body, inPlace(body), extent);
    return [=](const Builder &at) { return load(at, copy, 0, stridesOf(extent), extent); };
  }

  /// A temporary with the sum for each line, over what `producer` stores.
  Value *sumOf(const Op &producer, llvm::ArrayRef<Placement> stores) {
    Syms extent(NestOp(producer).extent());
    std::vector<std::function<Value *(const Builder &)>> partners;
    for (const Placement &placement : stores)
      partners.push_back(partnersOf(placement, extent));
    Builder body = openNest(extent);
    Cloner cloner;
    for (const Op *op : producer.body())
      if (op->result)
        cloner.clone(body, *op);
    Value *terms = nullptr;
    for (auto [placement, partner] : llvm::zip(stores, partners)) {
      Value *own = body.elementwise(
          OpKind::Mul, {body.cast(cloner(placement.store->operands[0]), DType::F32), partner(body)});
      terms = terms ? body.elementwise(OpKind::Add, {terms, own}) : own;
    }
    // Summing across vectors is cheaper than within one, so the last axis comes last.
    auto axes = llvm::to_vector(llvm::seq(static_cast<int>(extent.size())));
    llvm::erase(axes, stores.front().lineAxis);
    if (axes.size() > 1 && stores.front().lineAxis > axes.back())
      std::reverse(axes.begin(), axes.end());
    Value *sums = nullptr;
    for (const int axis : axes) {
      if (sums) {
        body = openNest(extent);
        terms = load(body, sums, 0, stridesOf(extent), extent);
      }
      built.back()->set(attr::axis(axis));
      extent[axis] = 1;
      sums = storeAnew(body, body.reduce(Reduction::Sum, terms, axis), extent);
    }
    return sums;
  }

  Region built;
  Builder builder;
  const Op &nest, &operand, &row;
  int lineAxis;
  Sym lines, depth, lineStride, depthStride;
  llvm::MapVector<const Op *, std::vector<Placement>> placements;
};

} // namespace

bool foldIntoProducers(Function &kernel, Region &region, int side) {
  Op &last = *region.back();
  if (NestOp(last).extent().size() != 2 || NestOp(last).extent()[1 - side] != 1)
    return false;
  Folder folder(kernel, last, side);
  if (!folder.match(region))
    return false;
  region = folder.build(region);
  return true;
}

} // namespace ptoc::host
