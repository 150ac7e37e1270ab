// A strided tensor is the first corner of a dense one whose inner sizes are known only at launch. The passes
// then need to know nothing of strides.
//
//   kernel @k(size $T,                               kernel @k(size $T, size $x.axis1,
//             in %x: gm f32[$T, 64])                           in %x: gm f32[$T, $x.axis1])
//     %0 = read %x : f32[$T, 64]                =>     %1 = read %x : f32[$T, $x.axis1]
//                                                      %0 = view %1 offset=[0, 0] : f32[$T, 64]
//
// Indices along several merged axes, such as the slots of a paged cache, are moved past the gaps.
#include "Compiler/Layouts/Strides.h"

#include "IR/Builder.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

class Strider {
public:
  Strider(Function &kernel, Value *buffer, Syms whole, Diagnostics &diagnostics)
      : kernel(kernel), buffer(buffer), shape(buffer->type.shape), whole(std::move(whole)),
        diagnostics(diagnostics) {}

  void run() {
    buffer->type = Type::whole(buffer->type.dtype, whole, Memory::GM);
    rewrite(kernel.body);
  }

private:
  /// Another shape of the tensor, and the same of the whole.
  struct Regrouped {
    Syms sizes;
    size_t first = 0, end = 0; ///< The axes of the tensor that make up the indexed one.
  };

  void rewrite(Region &region) {
    for (Op *op : std::exchange(region, {})) {
      const Builder builder = Builder(kernel, region).like(*op);
      if (op->kind == OpKind::Read && op->operands[0] == buffer)
        takeCorner(builder, *op);
      else if (op->kind == OpKind::Gather)
        redirectGather(builder, *op);
      if (op->kind == OpKind::Scatter && op->operands[2] == buffer)
        redirectScatter(builder, *op);
      else
        region.push_back(op);
      for (Region &nested : op->regions)
        rewrite(nested);
    }
  }

  void takeCorner(const Builder &builder, Op &read) {
    read.kind = OpKind::View;
    read.operands = {builder.read(buffer)};
    read.set(attr::offsets(Syms(shape.size(), 0)));
    corners.insert(read.result);
  }

  bool hasGaps(size_t first, size_t end) const {
    return !std::equal(shape.begin() + first, shape.begin() + end, whole.begin() + first);
  }

  /// None if an axis of `seen` but the indexed one would have gaps inside it.
  std::optional<Regrouped> regroup(llvm::ArrayRef<Sym> seen, size_t indexed) const {
    Regrouped result;
    size_t next = 0;
    for (const auto [axis, size] : llvm::enumerate(seen)) {
      const size_t first = next;
      if (hasGaps(first, shape.size()) || first == 0) {
        Sym taken = 1;
        while (next < shape.size() && (taken != size || (next == first && shape[next] == 1)))
          taken = taken * shape[next++];
        if (taken != size || (axis != indexed && next > first && hasGaps(first + 1, next)))
          return std::nullopt;
      }
      result.sizes.push_back(next == first ? size
                                           : product(llvm::ArrayRef(whole).slice(first, next - first)));
      if (axis == indexed)
        std::tie(result.first, result.end) = std::pair(first, next);
    }
    return hasGaps(next, shape.size()) ? std::nullopt : std::optional(result);
  }

  /// Calls `visit(below, gap)` for each padded axis of the indexed ones but the first: position `i` moves on
  /// by `gap` for every `below` positions before it.
  void forEachGap(const Regrouped &group, llvm::function_ref<void(Sym, Sym)> visit) const {
    Sym below = 1, wholeBelow = 1;
    for (size_t axis = group.end; axis > group.first + 1;) {
      --axis;
      below = below * shape[axis];
      if (whole[axis] != shape[axis])
        visit(max(below, 1), (whole[axis] - shape[axis]) * wholeBelow);
      wholeBelow = wholeBelow * whole[axis];
    }
  }

  /// Moves the indices of `op` past the gaps. Gives how many positions they can then reach.
  Sym moveIndices(const Builder &builder, Op &op, const Regrouped &group, Sym count) const {
    Value *const index = op.operands[1], *moved = index;
    const DType dtype = index->type.dtype;
    const auto constant = [&](Sym value) { return builder.splat(value, dtype, index->type.rank()); };
    Sym reach = count;
    forEachGap(group, [&](Sym below, Sym gap) { reach = reach + floorDiv(max(count - 1, 0), below) * gap; });
    if (reach == count)
      return count;
    if (dtype == DType::I32)
      builder.check(lessOrEqual(reach, INT32_MAX), ErrorCode::LimitExceeded,
                    "with its gaps this tensor has {} positions, too many for i32 indices", {reach});
    forEachGap(group, [&](Sym below, Sym gap) {
      Value *gaps = builder.elementwise(OpKind::FloorDiv, {index, constant(below)});
      moved =
          builder.elementwise(OpKind::Add, {moved, builder.elementwise(OpKind::Mul, {gaps, constant(gap)})});
    });
    if (const std::optional<int64_t> skip = op.get(attr::skip)) {
      Value *isSkipped = builder.elementwise(OpKind::Eq, {index, constant(*skip)});
      moved = builder.elementwise(OpKind::Where, {isSkipped, constant(-1), moved});
      op.set(attr::skip(-1));
    }
    op.operands[1] = moved;
    return reach;
  }

  /// Otherwise the reshape would be a copy of the whole tensor.
  void redirectGather(const Builder &builder, Op &gather) const {
    const Op *reshape = gather.operands[0]->definer;
    if (reshape->kind != OpKind::Reshape || !corners.contains(reshape->operands[0]))
      return;
    Type seen = reshape->result->type;
    const int axis = AxisOp(gather).axis();
    const std::optional<Regrouped> group = regroup(seen.shape, axis);
    if (!group || seen.valid != seen.shape)
      return;
    seen.shape[axis] = seen.valid[axis] = moveIndices(builder, gather, *group, seen.shape[axis]);
    Value *snapshot = reshape->operands[0]->definer->operands[0];
    Value *regrouped = builder.value(OpKind::Reshape, {snapshot}, Type::whole(seen.dtype, group->sizes));
    gather.operands[0] = builder.corner(regrouped, seen);
  }

  void redirectScatter(const Builder &builder, Op &scatter) const {
    const Syms seen(ScatterOp(scatter).shape());
    const int axis = AxisOp(scatter).axis();
    std::optional<Regrouped> group = regroup(seen, axis);
    if (!group)
      return scatterThroughCopy(builder, scatter);
    const Sym reach = moveIndices(builder, scatter, *group, seen[axis]);
    if (axis == 0) // No stride depends on the first size.
      group->sizes[0] = reach;
    scatter.set(attr::shape(group->sizes));
    builder.append(scatter);
  }

  void scatterThroughCopy(const Builder &builder, Op &scatter) const {
    diagnostics.warn(diagnose(scatter.location, ErrorCode::ForcedCopy,
                              "when it is strided, this tensor is copied to be written in another shape"));
    const Syms origin(shape.size(), 0);
    const DType dtype = buffer->type.dtype;
    Value *copy = scatter.operands[2] = builder.alloc(dtype, shape);
    builder.write(builder.value(OpKind::View, {builder.read(buffer)}, Type::whole(dtype, shape),
                                {attr::offsets(origin)}),
                  copy, origin, shape);
    builder.append(scatter);
    builder.write(builder.read(copy), buffer, origin, shape);
  }

  Function &kernel;
  Value *buffer;
  const Syms shape, whole;
  Diagnostics &diagnostics;
  llvm::DenseSet<const Value *> corners; ///< What were snapshots of the tensor.
};

} // namespace

void addStrides(Function &kernel, llvm::StringRef parameter, int axes, Diagnostics &diagnostics) {
  std::vector<Parameter> &parameters = kernel.parameters;
  const auto position =
      llvm::find_if(parameters, [&](const Parameter &each) { return each.name == parameter; }) -
      parameters.begin();
  const Parameter tensor = parameters[position];
  Syms whole = tensor.buffer->type.shape;
  for (int axis = 1; axis <= axes; ++axis)
    whole[axis] =
        kernel.addScalar(Parameter::Kind::Size, tensor.name + ".axis" + std::to_string(axis), tensor.location,
                         {.range = {.low = whole[axis].range().low}, .atLeast = whole[axis]});
  std::rotate(parameters.begin() + position, parameters.end() - axes, parameters.end());
  Strider(kernel, tensor.buffer, std::move(whole), diagnostics).run();
}

} // namespace ptoc
