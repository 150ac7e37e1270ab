// check-result-rows: the cube's store has 32 bits for the distance between rows, and cannot go row by row. So
// a launch with a greater distance is refused.
//
//   nest extent=[$M, $N] {                     check cond=(4*$N is below 2^32, or $M is at most 1)
//     store %product, %y strides=[$N, 1]   =>  nest extent=[$M, $N] {
//   }                                            ...
#include "Target/Ascend/Lower/CheckResultRows.h"
#include "IR/Scales.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

void checkResultRows(Function &kernel) {
  constexpr int64_t FarthestRowBytes = UINT32_MAX;
  walkRegions(kernel.body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (op->kind == OpKind::Nest && matmulOf(*op))
        for (const Access &access : accessesOf(*op)) {
          const Sym rows = access.extent.end()[-2], stride = access.strides.end()[-2];
          if (access.isWrite)
            Builder(kernel, region)
                .like(*op)
                .check(
                    logicalOr(lessOrEqual(stride, FarthestRowBytes / sizeOf(access.dtype)),
                              lessOrEqual(rows, 1)),
                    ErrorCode::LimitExceeded,
                    "the rows of this product's result are {} elements apart, but must be under 4 GiB apart",
                    {stride});
        }
      if (op->kind == OpKind::Nest && matmulOf(*op))
        for (const Value *scales : scalesOf(*matmulOf(*op)))
          for (Sym stride : StridedOp(scales->definer).strides().take_back(2))
            Builder(kernel, region)
                .like(*op)
                .check(lessOrEqual(stride, isa::MaxScalesStride), ErrorCode::LimitExceeded,
                       "the lines of this product's scales are {} pairs apart, but must be under 2 GiB apart",
                       {stride});
      region.push_back(op);
    }
  });
}

} // namespace ptoc::ascend
