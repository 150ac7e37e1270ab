#pragma once

// The target-independent passes. Pipeline.cpp gives their order and what each is for.

#include "Passes/TargetModel.h"

namespace ptoc {

void splitPrints(Program &program);
void simplify(Function &function);
void eraseDeadCode(Function &function);
/// For operations of `function` that stand apart from its body.
void eraseDeadCode(const Function &function, Region &region);
void dropZeroFills(Function &kernel);
void splitProducts(Function &kernel);
void markIndependentLoops(Function &kernel);
void expandComposites(Function &kernel, const TargetModel &target);
void formNests(Program &program, const TargetModel &target, Diagnostics &diagnostics);
void fuseNests(Function &kernel, const TargetModel &target);
/// For a region that stands apart from the kernel's body.
void fuseNests(Region &region, const TargetModel &target);
void formTasks(Function &kernel, const TargetModel &target);
void tileNests(Program &program, Function &kernel, const TargetModel &target, Diagnostics &diagnostics);
void partitionIntoBlocks(Program &program);
void overlapExchanges(Program &program);
void reuseGlobalMemory(Function &kernel);
void insertFrees(Function &kernel);

} // namespace ptoc
