#include "Driver/ReferenceExecutor.h"

#include "Interpreter/Interpreter.h"
#include "Target/BuildModule.h"

namespace ptoc {
namespace {

class ReferenceExecutor : public Executor {
public:
  ReferenceExecutor(const Program &program, bool strictValid, Session &session)
      : program(program), strictValid(strictValid), session(session) {}

  std::vector<Signature> signatures() const override {
    std::vector<Signature> all;
    all.reserve(program.kernels.size());
    for (const std::unique_ptr<Function> &kernel : program.kernels)
      all.push_back(buildSignature(*kernel));
    return all;
  }

  LaunchStats launch(size_t index, const Arguments &arguments, const LaunchSettings &) override {
    const Function &kernel = *program.kernels[index];
    std::vector<ReferenceArgument> bound;
    for (const auto &parameter : kernel.parameters) {
      const Reg position = arguments.signature().find(parameter.name).value();
      if (parameter.buffer)
        bound.push_back(
            {.memory = std::span(arguments.tensor(position).data, arguments.tensor(position).bytes)});
      else
        bound.push_back({.word = arguments.scalars()[position]});
    }
    interpret(kernel, bound, strictValid ? &session.diagnostics : nullptr);
    session.flushDiagnostics();
    return {};
  }

private:
  const Program &program;
  bool strictValid;
  Session &session;
};

} // namespace

std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid,
                                                  Session &session) {
  if (program.stage != Stage::Tensor)
    throw Error(ErrorCode::BadUsage, "the reference runs source or a Tensor Graph, but the input is at the " +
                                         nameOf(program.stage).str() + " stage");
  return std::make_unique<ReferenceExecutor>(program, strictValid, session);
}

} // namespace ptoc
