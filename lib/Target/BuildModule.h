#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/Module.h"

namespace ptoc {

/// The signature of a kernel at any stage. Its parameters are the kernel's without the `Size` ones, which
/// become its dynamic sizes; both keep their order.
Signature buildSignature(const Function &kernel);

/// For `DeviceCode::tasks`, with the blocks numbered as in `program.blocks`.
std::vector<TaskInfo> describeTasks(const Program &program);

/// The module of an Execute Graph whose blocks were compiled to `code`.
Module buildModule(const Program &program, DeviceCode code, int stitchMax = DefaultStitchMax);

} // namespace ptoc
