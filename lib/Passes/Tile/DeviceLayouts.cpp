// Rewrites vector nests so that a device copies long runs, and computes on long rows.
#include "IR/Cloner.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"
#include "Passes/Tile/Device.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

constexpr int64_t ShortRow = 16;

/// How often the nest uses each element of `value`, at most.
int64_t mostUsesOf(const Value *value, const Op &nest) {
  Syms stretched;
  for (auto [own, size] : llvm::zip(value->type.shape, NestOp(nest).extent()))
    if (own == 1)
      stretched.push_back(size);
  return mostElements(stretched);
}

/// Makes `load` read the whole run that its rows lie in, and pick its elements by their positions.
void pickFromRuns(const Builder &body, Op &load) {
  const Type &type = load.result->type;
  const Sym length = type.shape.back();
  Syms strides(StridedOp(load).strides());
  const Sym stride = std::exchange(strides.back(), 0);
  const DType dtype = mostElements({length, stride}) <= INT32_MAX ? DType::I32 : DType::I64;
  Value *steps = body.iota(dtype, type.rank(), type.rank() - 1, length, length);
  load.operands.push_back(body.elementwise(OpKind::Mul, {steps, body.splat(stride, dtype, type.rank())}));
  load.kind = OpKind::LoadIndexed;
  load.set(attr::strides(strides));
  load.set(attr::step(1));
  load.set(attr::size(max((length - 1) * stride + 1, 0)));
}

} // namespace

void stageValue(const Builder &builder, const Op &nest, Value *value, const TilingContext &context) {
  llvm::DenseSet<const Value *> needed{value};
  for (const Op *op : llvm::reverse(nest.body()))
    if (needed.contains(op->result))
      needed.insert(op->operands.begin(), op->operands.end());

  const Syms &shape = value->type.shape;
  Syms strides = contiguousStrides(shape);
  llvm::SmallVector<int> longAxes;
  for (int axis : llvm::seq(value->type.rank()))
    if (shape[axis] == 1)
      strides[axis] = 0;
    else
      longAxes.push_back(axis);

  Value *temporary = builder.alloc(value->type.dtype, shape);
  Region scratch;
  Op *staging = builder.into(scratch).op(OpKind::Nest, {}, {attr::extent(shape)});
  const Builder body = builder.into(staging->body());
  Cloner cloner;
  for (const Op *op : nest.body())
    if (needed.contains(op->result))
      cloner.clone(body, *op);
  body.op(OpKind::Store, {cloner(value), temporary},
          {attr::offset(0), attr::strides(strides), attr::extent(shape)});
  remapAxes(*staging, longAxes.empty() ? llvm::ArrayRef(UnitAxis) : longAxes);
  tileVectorNest(builder, *staging, context);

  Op &load = *value->definer;
  load.kind = OpKind::Load;
  load.operands = {temporary};
  load.attrs = {attr::offset(0), attr::strides(strides)};
}

void avoidStridedLoads(const Builder &builder, Op &nest, const TilingContext &context) {
  constexpr int64_t UsesWorthACopy = 64, WidestStrideReadWhole = 4;
  const BufferUses uses(nest);
  const Region body = nest.body();
  for (Op *op : body) {
    if (op->kind != OpKind::Load)
      continue;
    const Type &type = op->result->type;
    const llvm::ArrayRef<Sym> strides = StridedOp(op).strides();
    const Sym stride = strides.back();
    const bool isTransposed = type.rank() == 2 && strides[0] == 1;
    if (stride == 0 || stride == 1 || isTransposed || type.shape.back().range().high <= ShortRow)
      continue;
    const bool isRepeated =
        mostUsesOf(op->result, nest) >= UsesWorthACopy && !llvm::is_contained(strides, Sym(1));
    // Another trip could be writing the elements in between.
    const bool mayReadGaps = context.target.isDevice() && stride.isConstant() &&
                             stride.constant() <= WidestStrideReadWhole && type.dtype != DType::I64 &&
                             !uses.written.contains(op->operands[0]);
    if (mayReadGaps && stride != 3 && sizeOf(type.dtype) > 1) {
      op->set(attr::gaps(true));
      continue;
    }
    if (context.insideTask)
      continue;
    if (isRepeated) {
      stageValue(builder, nest, op->result, context);
      continue;
    }
    if (!mayReadGaps || !nest.hint.empty())
      continue;
    Region positions;
    Builder at = builder.like(*op).into(positions);
    at.hint = {};
    pickFromRuns(at, *op);
    nest.body().insert(llvm::find(nest.body(), op), positions.begin(), positions.end());
  }
}

void turnShortRows(Op &nest) {
  constexpr int64_t ManyRows = 256;
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  const int cols = static_cast<int>(extent.size()) - 1, rows = cols - 1;
  const int64_t length = extent[cols].constant().value_or(0);
  if (length < 2 || length > ShortRow || extent[rows].range().high < ManyRows)
    return;
  // Each turned tile must still be one run of memory, of a type that can be rearranged on chip.
  const bool staysContiguous = llvm::all_of(accessesOf(nest), [&](const Access &access) {
    const bool isLine = access.extent[rows] == 1 || access.extent[cols] == 1;
    const bool isPacked = access.strides[rows] == length && access.strides[cols] == 1;
    return access.isPointwise && (isLine || (isPacked && access.dtype != DType::I64));
  });
  if (!staysContiguous)
    return;
  llvm::SmallVector<int> order = llvm::to_vector(llvm::seq(cols + 1));
  std::swap(order[rows], order[cols]);
  remapAxes(nest, order);
}

} // namespace ptoc
