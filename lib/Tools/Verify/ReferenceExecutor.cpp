#include "Tools/Verify/ReferenceExecutor.h"

#include "IR/Prints.h"

namespace ptoc {
namespace {

class ReferenceExecutor : public Executor {
public:
  ReferenceExecutor(const Program &program, bool strictValid, Context &context)
      : program(program), strictValid(strictValid), context(context) {}

  std::vector<Signature> signatures() const override { return signaturesOf(program); }

  LaunchStats launch(size_t, const Arguments &arguments, const LaunchSettings &settings) override {
    runOnReference(program, arguments, {strictValid ? &context.diagnostics : nullptr, settings.print});
    context.flushDiagnostics();
    return {};
  }

private:
  const Program &program;
  bool strictValid;
  Context &context;
};

} // namespace

void runOnReference(const Program &program, const Arguments &arguments, ReferenceSettings settings) {
  const Function &kernel = **std::ranges::find(program.kernels, arguments.signature().name, &Function::name);
  std::vector<ReferenceArgument> bound;
  for (const auto &parameter : kernel.parameters) {
    const Reg position = arguments.signature().find(parameter.name).value();
    if (parameter.buffer)
      bound.push_back(
          {.memory = std::span(arguments.tensor(position).data, arguments.tensor(position).bytes)});
    else
      bound.push_back({.word = arguments.scalars()[position]});
  }
  settings.program = &program;
  if (const Function *twin = findPrintingTwin(program, kernel); twin && settings.print)
    interpret(*twin, bound, {.print = settings.print, .program = &program});
  interpret(kernel, bound, settings);
}

std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid,
                                                  Context &context) {
  if (program.stage != Stage::Tensor)
    throw Error(ErrorCode::BadUsage, "the reference runs source or a Tensor Graph, but the input is at the " +
                                         nameOf(program.stage).str() + " stage");
  return std::make_unique<ReferenceExecutor>(program, strictValid, context);
}

} // namespace ptoc
