// split-prints: moves a kernel's prints into a twin.
//
//   kernel @k {                        kernel @k {
//     %1 = exp %0                        %2 = sin %0
//     print_tensor %1          =>        write %2, %y
//     %2 = sin %0                      }
//     write %2, %y                     kernel @k.prints {
//   }                                    %1 = exp %0
//                                        print_tensor %1
//                                      }
//
// A print keeps its loop out of tasks and its operands out of fused nests. That changes tiles, and so the
// order of reductions. The results therefore come from a kernel without the prints, and the text from a twin.
#include "IR/Cloner.h"
#include "IR/Prints.h"
#include "Passes/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// The twin works on copies of the outputs, and computes only what its prints and checks need.
void buildTwin(const Function &kernel, Function &twin) {
  twin.location = kernel.location;
  Cloner cloner;
  Builder builder(twin, twin.body);
  for (const Parameter &parameter : kernel.parameters) {
    if (!parameter.buffer) {
      cloner.map(parameter.scalar, twin.addScalar(parameter.kind, parameter.name, parameter.location,
                                                  {.divisor = parameter.scalar.divisor()}));
      continue;
    }
    const DType dtype = parameter.buffer->type.dtype;
    Syms shape;
    for (Sym size : parameter.buffer->type.shape)
      shape.push_back(cloner(size));
    Value *buffer = twin.addBuffer(parameter.kind, parameter.name, Type::whole(dtype, shape, Memory::GM),
                                   parameter.location);
    cloner.map(parameter.buffer, buffer);
  }
  for (const Parameter &parameter : kernel.parameters) {
    if (!parameter.buffer || parameter.kind == Parameter::Kind::In)
      continue;
    builder.location = parameter.location;
    Value *output = cloner(parameter.buffer), *copy = builder.alloc(output->type.dtype, output->type.shape);
    builder.write(builder.read(output), copy, Syms(output->type.rank(), 0), output->type.shape);
    cloner.map(parameter.buffer, copy);
  }
  cloner.clone(builder, kernel.body);
  eraseDeadCode(twin);
}

} // namespace

void splitPrints(Program &program) {
  const std::vector<const Function *> launchable = launchableKernels(program);
  for (size_t i = 0, count = program.kernels.size(); i < count; ++i) {
    Function &kernel = *program.kernels[i];
    if (!containsPrint(kernel.body) || !llvm::is_contained(launchable, &kernel) ||
        findPrintingTwin(program, kernel))
      continue;
    buildTwin(kernel, program.addKernel(printingTwinName(kernel)));
    walkRegions(kernel.body, [](Region &ops) {
      llvm::erase_if(ops, [](const Op *op) { return op->has(trait::Prints); });
    });
    eraseDeadCode(kernel);
  }
}

} // namespace ptoc
