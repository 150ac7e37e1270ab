#pragma once

#include "Passes/TargetModel.h"

#include "IR/Builder.h"

namespace ptoc {

/// Rewrites a loop of many small nests so that each nest does the work of several trips at once:
///
///   for $t stop=$T step=16 {                for $first stop=$T // 16 step=64 {
///     %a = alloc f32[16, 256]                 %a = alloc f32[$n, 16, 256]      # $n is up to 64
///     nest [16, 256] { ... }          =>      nest [$n, 16, 256] { ... }
///     nest [16, 256] { ... }                  nest [$n, 16, 256] { ... }
///   }                                       }
///                                           the loop as it was, for a last trip that is short
///
/// The nests that need an earlier trip's results stay in a loop, after the others. Gives the new outer loop,
/// or null if there is nothing to gain. The temporaries of a batch take at most `mostBytes`.
Op *batchTrips(const Builder &builder, Op &loop, const TargetModel &target, int64_t mostBytes);

} // namespace ptoc
