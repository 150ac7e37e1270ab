#include "Compiler/HostReads.h"

#include "IR/OpViews.h"
#include "IR/Prints.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

Diagnostic describeRead(const Function &kernel, const Op &read) {
  const auto parameter = llvm::find_if(
      kernel.parameters, [&](const Parameter &each) { return each.buffer == LoadScalarOp(read).buffer(); });
  const bool isParameter = parameter != kernel.parameters.end();
  Diagnostic warning =
      diagnose(read.location, ErrorCode::ForcedCopy,
               "the host reads this element of " +
                   (isParameter ? "'" + parameter->name + "'" : "a tensor that the kernel computes") +
                   ", so a launch on NPU tensors waits for its stream, and a graph cannot capture it");
  warning.fix =
      isParameter && parameter->kind == Parameter::Kind::In
          ? "pass the value as an `int`, or this tensor in CPU memory; or use it only inside a loop "
            "whose trips are independent"
          : "use the value only inside a loop whose trips are independent";
  return warning;
}

} // namespace

void warnOfHostReads(const Program &program, Diagnostics &diagnostics) {
  for (const Function *kernel : launchableKernels(program))
    walk(kernel->body, [&](const Op &op) {
      if (op.kind == OpKind::LoadScalar)
        diagnostics.warn(describeRead(*kernel, op));
    });
}

} // namespace ptoc
