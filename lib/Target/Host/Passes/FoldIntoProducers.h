#pragma once

#include "IR/Builder.h"

namespace ptoc::host {

/// `region` ends in a product that has one line on the other side from `side`, which is 0 for the left. If
/// the nests before it compute that side's operand, they multiply and sum each element in its stead, so that
/// none is stored. Tells whether that could be done; if not, the region is as it was.
bool foldIntoProducers(Function &kernel, Region &region, int side);

} // namespace ptoc::host
