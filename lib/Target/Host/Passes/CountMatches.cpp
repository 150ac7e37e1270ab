// count-matches: how often each class occurs among some ids is counted in one pass over the ids, and not by
// comparing every id with every class.
//
//   %0 = iota axis=1 : i32[1, 64]                  %0 = alloc : gm i32[64, 1]
//   %1 = eq %ids, %0 : bool[$N, 64]        =>      %1 = %ids where they are from 0 to 63, and else -1
//   %2 = cast %1 : i32[$N, 64]                     scatter 1, %1, %0 axis=0 add=1 skip=-1
//   %3 = reduce %2 kind="sum" axis=0               %3 = permute (read %0) : i32[1, 64]
#include "IR/OpViews.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Host/Passes/HostPasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::host {
namespace {

using enum OpKind;

/// With fewer, comparing whole vectors is as quick.
constexpr int64_t FewestClasses = 64;

bool isWideInteger(DType dtype) { return dtype == DType::I32 || dtype == DType::I64; }
bool isWhole(const Type &type) { return type.shape == type.valid; }

/// The only axis whose size is not 1.
std::optional<int> longAxisOf(const Type &type) {
  const auto isLong = [](Sym size) { return size != 1; };
  if (llvm::count_if(type.shape, isLong) != 1 || !isWhole(type))
    return std::nullopt;
  return llvm::find_if(type.shape, isLong) - type.shape.begin();
}

/// The axis along which `x` is 0, 1, 2 and so on, if it has no other.
std::optional<int> axisOfClasses(const Value *x) {
  const Value *source = x;
  while (source->definer->kind == Reshape && longAxisOf(source->type))
    source = source->definer->operands[0];
  const Op &iota = *source->definer;
  if (iota.kind != Iota || iota.get(attr::start) != Sym(0) || longAxisOf(source->type) != AxisOp(iota).axis())
    return std::nullopt;
  return longAxisOf(x->type);
}

struct Count {
  Value *ids;
  int idAxis, classAxis;
};

std::optional<Count> countIn(const Op &sum) {
  if (sum.kind != Reduce || ReductionOp(sum).reduction() != Reduction::Sum ||
      !isWideInteger(sum.result->type.dtype) || !isWhole(sum.result->type) ||
      sum.operands[0]->definer->kind != Cast)
    return std::nullopt;
  const Op &match = *sum.operands[0]->definer->operands[0]->definer;
  if (match.kind != Eq || !isWideInteger(match.operands[0]->type.dtype) ||
      match.result->type.valid != sum.operands[0]->type.valid)
    return std::nullopt;
  const int idAxis = AxisOp(sum).axis();
  for (const int side : {0, 1}) {
    Value *ids = match.operands[side];
    const std::optional<int> classAxis = axisOfClasses(match.operands[1 - side]);
    if (!classAxis || classAxis == idAxis || ids->type.shape[*classAxis] != 1)
      continue;
    if (const std::optional<int64_t> classes = sum.result->type.shape[*classAxis].constant();
        classes >= FewestClasses && classes <= INT32_MAX)
      return Count{ids, idAxis, *classAxis};
  }
  return std::nullopt;
}

/// Gives the counts with the two axes exchanged.
Value *scatterOnes(const Builder &builder, const Op &sum, const Count &count) {
  const DType idType = count.ids->type.dtype, dtype = sum.result->type.dtype;
  const int rank = sum.result->type.rank();
  Syms shape = sum.result->type.shape, extent = sum.operands[0]->type.valid;
  std::swap(shape[count.idAxis], shape[count.classAxis]);
  extent[count.classAxis] = 1;

  const auto constant = [&](Sym value) { return builder.splat(value, idType, rank); };
  Value *isClass =
      builder.elementwise(And, {builder.elementwise(Le, {constant(0), count.ids}),
                                builder.elementwise(Lt, {count.ids, constant(shape[count.idAxis])})});
  Value *index = builder.elementwise(Where, {isClass, count.ids, constant(-1)});
  Value *totals = builder.alloc(dtype, shape);
  builder.write(builder.splat(0, dtype, rank), totals, Syms(rank, 0), shape);
  builder.op(
      Scatter, {builder.splat(1, dtype, rank), index, totals},
      {attr::shape(shape), attr::extent(extent), attr::axis(count.idAxis), attr::add(true), attr::skip(-1)});
  return builder.read(totals);
}

} // namespace

void countMatches(Function &kernel) {
  bool hasChanged = false;
  walkRegions(kernel.body, [&](Region &region) {
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      const std::optional<Count> count = countIn(op);
      if (!count)
        return false;
      Syms order = llvm::to_vector_of<Sym, 4>(llvm::seq(op.result->type.rank()));
      std::swap(order[count->idAxis], order[count->classAxis]);
      // The sum itself becomes the permute, so that its users need no change.
      op.operands = {scatterOnes(builder, op, *count)};
      op.kind = Permute;
      op.attrs = {attr::order(order)};
      hasChanged = true;
      return false;
    });
  });
  if (hasChanged)
    eraseDeadCode(kernel);
}

} // namespace ptoc::host
