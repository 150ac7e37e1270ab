#pragma once

#include "Frontend/Builtins/IndexCheck.h"

namespace ptoc::frontend {

/// Sends slice `i` of `source` along `axis` to slice `index[i]` of `buffer`. All has been checked.
struct SliceWrite {
  Value *source;
  Value *index; ///< Of rank 1.
  Value *buffer;
  Syms shape;  ///< As which the buffer is seen.
  Syms extent; ///< The part of `source` that is sent.
  int axis;
  Skip skip;
};

void replaceSlices(Emitter &emitter, const SliceWrite &write);
/// Narrow floats are summed in f32, and rounded once.
void addSlices(Emitter &emitter, const SliceWrite &write);

/// Slice `i` of the result along `axis` is slice `index[i]` of `x`. The indices have been checked.
Value *selectSlices(Emitter &emitter, Value *x, int axis, Value *index, Skip skip = {});

} // namespace ptoc::frontend
