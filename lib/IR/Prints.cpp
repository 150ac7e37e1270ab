#include "IR/Prints.h"

namespace ptoc {

bool containsPrint(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= op.has(trait::Prints); });
  return found;
}

std::string printingTwinName(const Function &kernel) { return kernel.name + ".prints"; }

const Function *findPrintingTwin(const Program &program, const Function &kernel) {
  const std::string name = printingTwinName(kernel);
  for (const auto &other : program.kernels)
    if (other->name == name)
      return other.get();
  return nullptr;
}

std::vector<const Function *> launchableKernels(const Program &program) {
  llvm::StringSet<> twinNames;
  for (const auto &kernel : program.kernels)
    twinNames.insert(printingTwinName(*kernel));
  std::vector<const Function *> kernels;
  for (const auto &kernel : program.kernels)
    if (!twinNames.contains(kernel->name))
      kernels.push_back(kernel.get());
  return kernels;
}

} // namespace ptoc
