// form-grouped-products: a batch of i8 products that are scaled and then summed becomes one deep product.
//
//   nest [$N, 18, 16] { %w = nibbles of %codes }          grid $tile {
//   nest [18, $M, $N] { %dots = %x @ %w }                   %0 = instr %x, %codes, %xs, %ws
//   nest [18, $M, $N] axis=0 {                       =>          op="multiply_groups" group=32
//     %y = sum(cast(%dots) * %xs * %ws)                          span=16 offset=8
//   }                                                       store %0, %y
//                                                         }
//
// Neither the dot products nor the unpacked codes reach memory.
#include "IR/Cloner.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Passes.h"
#include "Passes/Tile/Tiling.h"
#include "Target/Host/Passes/Codes.h"
#include "Target/Host/Passes/HostPasses.h"
#include "Target/Host/Passes/Producers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::host {
namespace {

// The axes of both nests.
constexpr int Groups = 0, Rows = 1, Cols = 2;
/// A tile of scales spans the groups, and must fit in scratch.
constexpr int64_t MostGroups = 4096;
/// The dot product of a longer group may not be exact as an f32.
constexpr int64_t LargestGroup = 1024;
constexpr int64_t WantedTrips = 12, LeastCols = 2 * GroupedLimits::Panel, MostCols = 8 * GroupedLimits::Panel;

/// One `reduce` of the summing nest.
struct GroupedSum {
  const Op *reduce;
  const Op *dots = nullptr;                              ///< The load of the products.
  std::array<llvm::SmallVector<Value *>, 2> scales = {}; ///< The left and the right factors.
  const Op *left = nullptr;
  Codes right = {};
  int64_t group = 0;
};

bool dependsOn(const Value *value, llvm::function_ref<bool(const Op &)> isSought) {
  llvm::SmallSetVector<const Value *, 16> seen;
  seen.insert(value);
  for (size_t i = 0; i < seen.size(); ++i) {
    const Op &op = *seen[i]->definer;
    if (isSought(op))
      return true;
    for (const Value *operand : op.operands)
      if (!operand->type.isBuffer())
        seen.insert(operand);
  }
  return false;
}

bool collectFactors(Value *value, GroupedSum &sum) {
  const Op &op = *value->definer;
  const Op *source = op.kind == OpKind::Cast ? op.operands[0]->definer : nullptr;
  if (source && source->kind == OpKind::Load && source->result->type.dtype == DType::I32 && !sum.dots &&
      value->type.shape[Cols] != 1 && value->type.shape[Groups] != 1) {
    sum.dots = source;
    return true;
  }
  const auto holdsDots = [](const Op &inner) {
    return inner.kind == OpKind::Load && inner.result->type.dtype == DType::I32;
  };
  if (op.kind == OpKind::Mul &&
      (dependsOn(value, holdsDots) || !llvm::is_contained(value->type.shape, Sym(1))))
    return collectFactors(op.operands[0], sum) && collectFactors(op.operands[1], sum);
  const bool isLeft = value->type.shape[Cols] == 1;
  sum.scales[isLeft ? 0 : 1].push_back(value);
  return (isLeft || value->type.shape[Rows] == 1) &&
         !dependsOn(value, [](const Op &inner) { return inner.has(trait::Reduces); });
}

class GroupedProducts {
public:
  /// `region[position]` is a nest that sums along an axis.
  GroupedProducts(Function &kernel, const Region &region, size_t position)
      : region(region), position(position), original(*region[position]),
        nest(*Cloner().clone(Builder(kernel, scratch), original)) {
    const int swept = *sweptAxisOf(nest), rank = static_cast<int>(NestOp(nest).extent().size());
    llvm::SmallVector<int> order{swept};
    if (rank == 2)
      order.push_back(UnitAxis);
    llvm::copy_if(llvm::seq(rank), std::back_inserter(order), [&](int axis) { return axis != swept; });
    remapAxes(nest, order);
    extent = Syms(NestOp(nest).extent());
  }

  bool match() {
    if (extent.size() != 3 || extent[Groups].constant() < 2 || extent[Groups].constant() > MostGroups)
      return false;
    for (Op *op : nest.body()) {
      if (op->kind == OpKind::Cumsum ||
          (!op->result && (op->kind != OpKind::Store || ExtentOp(op).extent()[Groups] != 1)))
        return false;
      if (op->kind == OpKind::Reduce && !matchSum(sums.emplace_back(GroupedSum{op})))
        return false;
    }
    return !sums.empty();
  }

  void build(const Builder &builder, bool insideTask) const {
    const Syms sizes{1, std::clamp<int64_t>(extent[Rows].range().high, 1, GroupedLimits::MostRows),
                     colsOfTile()};
    const Syms counts{ceilDiv(extent[Cols], sizes[Cols]), ceilDiv(extent[Rows], sizes[Rows])};
    Op *trips = insideTask ? builder.loop("tile", 0, product(counts))
                           : builder.binder(OpKind::Grid, "tile", {},
                                            {attr::count(product(counts)), attr::core(Core::Host)});
    if (!insideTask)
      buildTouches(builder.into(trips->regions[1]));
    const Builder body = builder.into(trips->body());
    const Syms at = delinearize(*trips->variable, counts);
    const Spans spans{Span{}, Span::of(extent[Rows], sizes[Rows], at[1]),
                      Span::of(extent[Cols], sizes[Cols], at[0])};
    TileEmitter epilogue(body, spans);
    for (const GroupedSum &sum : sums)
      epilogue.provide(sum.reduce->result, multiply(body.like(*sum.reduce), sum, spans));
    Region stores;
    llvm::copy_if(nest.body(), std::back_inserter(stores), [](const Op *op) { return !op->result; });
    epilogue.store(stores);
  }

private:
  bool matchSum(GroupedSum &sum) const {
    if (ReductionOp(sum.reduce).reduction() != Reduction::Sum ||
        sum.reduce->result->type.dtype != DType::F32 || !collectFactors(sum.reduce->operands[0], sum) ||
        !sum.dots)
      return false;
    const std::vector<Producer> producers = producersOf(sum.dots->operands[0], region, position);
    if (producers.size() != 1 || isWrittenBetween(sum.dots->operands[0], region, &original, &original))
      return false;
    const auto &[product, store] = producers.front();
    const Op *matmul = matmulOf(*product);
    const std::vector<Access> accesses = accessesOf(nest);
    const Access &read =
        *llvm::find_if(accesses, [&](const Access &access) { return access.op == sum.dots; });
    if (!matmul || store.op->operands[0] != matmul->result || operandTypeOf(*matmul) != DType::I8 ||
        NestOp(product).extent() != llvm::ArrayRef(extent) || !coincide(store, read))
      return false;

    sum.left = matmul->operands[0]->definer;
    sum.group = sum.left->result->type.valid.back().constant().value_or(0);
    const llvm::ArrayRef<Sym> strides = StridedOp(sum.left).strides();
    const Op &right = *matmul->operands[1]->definer;
    if (sum.group == 0 || sum.group % GroupedLimits::Block != 0 || sum.group > LargestGroup ||
        strides[2] != 1 || sum.left->result->type.valid != Syms{extent[Groups], extent[Rows], sum.group} ||
        right.result->type.valid != Syms{extent[Groups], sum.group, extent[Cols]} ||
        isWrittenBetween(sum.left->operands[0], region, product, &original))
      return false;
    const std::optional<Codes> codes = codesOf(right, region, *product, original);
    sum.right = codes.value_or(Codes{});
    // Only now could a factor be the products themselves.
    const auto readsDots = [&](const Op &op) {
      return llvm::is_contained(op.operands, sum.dots->operands[0]);
    };
    return codes && llvm::none_of(llvm::concat<Value *>(sum.scales[0], sum.scales[1]),
                                  [&](const Value *scale) { return dependsOn(scale, readsDots); });
  }

  int64_t colsOfTile() const {
    const int64_t cols = std::min(extent[Cols].range().high, WantedTrips * MostCols);
    const int64_t share =
        std::clamp(cols / WantedTrips / GroupedLimits::Panel * GroupedLimits::Panel, LeastCols, MostCols);
    return std::min(share, roundUp(std::max<int64_t>(cols, 1), GroupedLimits::Panel));
  }

  void buildTouches(const Builder &builder) const {
    std::vector<Access> accesses = accessesOf(nest);
    for (const GroupedSum &sum : sums) {
      std::erase_if(accesses, [&](const Access &access) { return access.op == sum.dots; });
      for (Value *buffer : {sum.left->operands[0], sum.right.buffer})
        builder.op(OpKind::Touch, {buffer}, {attr::write(false)});
    }
    buildFootprints(builder, accesses);
  }

  /// The product of one side's factors, with a row for each of its lines and a column for each group.
  Value *scalesOf(const Builder &builder, const GroupedSum &sum, int side, const Spans &spans) const {
    const int lines = side == 0 ? Rows : Cols, other = side == 0 ? Cols : Rows;
    Region turned;
    Cloner cloner;
    remapAxes(*cloner.clone(builder.into(turned), nest), {other, lines, Groups});
    TileEmitter emitter(builder, {Span{}, spans[lines], Span::of(extent[Groups], extent[Groups], 0)});
    const Type type = emitter.typeSpanning(DType::F32, {0, 0});
    llvm::SmallVector<Value *> factors;
    for (Value *scale : sum.scales[side]) {
      Value *own = cloner(scale);
      const Op &op = *own->definer;
      // The kernel widens the right scales as it reads them.
      if (side == 1 && sum.scales[side].size() == 1 && op.kind == OpKind::Cast &&
          isFloat(op.operands[0]->type.dtype) && own->type.shape[1] != 1 && own->type.shape[2] != 1)
        own = op.operands[0];
      factors.push_back(emitter.tileOf(own));
    }
    const bool isComplete = factors.size() == 1 && factors[0]->type.shape == type.shape &&
                            factors[0]->definer->kind != OpKind::Full;
    if (isComplete)
      return factors[0];
    Value *result = builder.full(Sym::ofFloat(1), type);
    if (factors.empty())
      factors.push_back(result);
    for (Value *factor : factors)
      result = builder.value(OpKind::Mul, {result, factor}, type);
    return result;
  }

  Value *multiply(const Builder &builder, const GroupedSum &sum, const Spans &spans) const {
    const auto bytes = [&](Value *buffer, Sym start, Sym stride, const Span &lines, Sym length) {
      return builder.value(OpKind::Load, {buffer},
                           {DType::I8, {lines.capacity, length}, {lines.valid, length}},
                           {attr::offset(start + lines.start * stride), attr::strides(Syms{stride, 1})});
    };
    const Sym depth = extent[Groups] * sum.group, pitch = StridedOp(sum.left).strides()[Groups];
    const Codes &codes = sum.right;
    Value *leftScales = scalesOf(builder, sum, 0, spans), *rightScales = scalesOf(builder, sum, 1, spans);
    Value *a = bytes(sum.left->operands[0], StridedOp(sum.left).offset(), StridedOp(sum.left).strides()[Rows],
                     spans[Rows], (extent[Groups] - 1) * pitch + sum.group);
    Value *b = bytes(codes.buffer, codes.start, codes.lineStride, spans[Cols],
                     codes.span ? floorDiv(depth, 2) : depth);
    return builder.value(OpKind::Instr, {a, b, leftScales, rightScales},
                         TileEmitter(builder, spans).typeSpanning(DType::F32, {0, 0}),
                         {grouped::op(grouped::Name), grouped::group(sum.group), grouped::span(codes.span),
                          grouped::flip(codes.flip), grouped::offset(codes.offset), grouped::pitch(pitch)});
  }

  const Region &region;
  size_t position;
  const Op &original;
  Region scratch;
  Op &nest; ///< A copy with the axes in order.
  Syms extent;
  std::vector<GroupedSum> sums;
};

bool sumsIntegers(const Op &op) {
  return op.kind == OpKind::Nest && sweptAxisOf(op) && llvm::any_of(op.body(), [](const Op *inner) {
           return inner->kind == OpKind::Load && inner->result->type.dtype == DType::I32;
         });
}

} // namespace

void formGroupedProducts(Function &kernel) {
  walkRegionsOfNests(kernel.body, [&](Region &region, bool insideTask) {
    for (size_t position = 0; position < region.size(); ++position) {
      if (!sumsIntegers(*region[position]))
        continue;
      GroupedProducts products(kernel, region, position);
      if (!products.match())
        continue;
      Region built;
      Builder builder = Builder(kernel, built).like(*region[position]);
      builder.hint = {};
      products.build(builder, insideTask);
      region[position] = built.front();
    }
  });
  eraseDeadCode(kernel);
}

} // namespace ptoc::host
