#include "Driver/ReferenceExecutor.h"

#include "IR/Prints.h"
#include "Target/BuildModule.h"

namespace ptoc {
namespace {

class ReferenceExecutor : public Executor {
public:
  ReferenceExecutor(const Program &program, bool strictValid, Session &session)
      : program(program), strictValid(strictValid), session(session) {}

  std::vector<Signature> signatures() const override { return signaturesOf(program); }

  LaunchStats launch(size_t, const Arguments &arguments, const LaunchSettings &settings) override {
    runOnReference(program, arguments, {strictValid ? &session.diagnostics : nullptr, settings.print});
    session.flushDiagnostics();
    return {};
  }

private:
  const Program &program;
  bool strictValid;
  Session &session;
};

} // namespace

std::vector<Signature> signaturesOf(const Program &program) {
  std::vector<Signature> all;
  for (const Function *kernel : launchableKernels(program))
    all.push_back(buildSignature(*kernel));
  return all;
}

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
                                                  Session &session) {
  if (program.stage != Stage::Tensor)
    throw Error(ErrorCode::BadUsage, "the reference runs source or a Tensor Graph, but the input is at the " +
                                         nameOf(program.stage).str() + " stage");
  return std::make_unique<ReferenceExecutor>(program, strictValid, session);
}

} // namespace ptoc
