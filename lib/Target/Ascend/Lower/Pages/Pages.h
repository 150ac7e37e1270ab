#pragma once

#include "IR/Graph.h"

namespace ptoc::ascend {

/// Joins copies of pages, which follow one another in a table and in their destination, into one gather.
void joinPageCopies(Function &kernel);
/// Lets each product whose operand is a gather of pages read those where they lie.
void readPagesInPlace(Function &kernel);
/// Lets each product whose operand is a parameter in the format NZ read it where it lies.
void readNzInPlace(Function &kernel);

} // namespace ptoc::ascend
