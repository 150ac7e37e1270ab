#pragma once

#include "IR/Graph.h"

namespace ptoc {

struct ReadAfterWrite {
  const Op *read, *write;
};

/// None only if `kernel`, a Tensor Graph, never uses an element of `input` after it has written that element
/// of `output`. Both have one type.
std::optional<ReadAfterWrite> findReadAfterWrite(Program &program, const Function &kernel, const Value *input,
                                                 const Value *output);

/// Makes the kernel read `output` wherever it reads `input`. The passes then see one buffer, and keep the
/// order that it needs.
void readInPlace(Function &kernel, const Value *input, Value *output);

} // namespace ptoc
