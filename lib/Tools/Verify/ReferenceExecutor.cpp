#include "Tools/Verify/ReferenceExecutor.h"

#include "IR/Prints.h"
#include "Runtime/Device/StopCheck.h"
#include "Runtime/Ranks/Communicator.h"

#include <mutex>

namespace ptoc {
namespace {

class ReferenceExecutor : public Executor {
public:
  ReferenceExecutor(const Program &program, bool strictValid, Context &context)
      : program(program), strictValid(strictValid), context(context) {}

  std::vector<Signature> signatures() const override { return signaturesOf(program); }

  LaunchStats launch(size_t, const Arguments &arguments, const LaunchSettings &settings) override {
    Diagnostics warnings;
    ReferenceSettings own{strictValid ? &warnings : nullptr, settings.print};
    if (StopCheck *stop = settings.device.stop)
      own.onTrip = [stop] { stop->throwIfRequested(); };
    std::exception_ptr failure;
    try {
      runOnReference(program, arguments, own);
    } catch (const Error &) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(reporting);
    for (const Diagnostic &warning : warnings.all())
      context.diagnostics.report(warning);
    if (failure)
      std::rethrow_exception(failure);
    context.flushDiagnostics();
    return {};
  }

private:
  const Program &program;
  bool strictValid;
  Context &context;
  std::mutex reporting; ///< Ranks launch side by side.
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
  ranks::Communicator alone, &ranks = arguments.communicator() ? *arguments.communicator() : alone;
  settings.exchange = [&](const ExchangeCall &call) { ranks.exchange(call); };
  settings.worldSize = ranks.size();
  const Collective end = ranks::endOfKernel(kernel.name);
  ranks.guard(end, [&] {
    if (const Function *twin = findPrintingTwin(program, kernel); twin && settings.print)
      interpret(*twin, bound,
                {.print = settings.print,
                 .program = &program,
                 .exchange = settings.exchange,
                 .worldSize = ranks.size()});
    interpret(kernel, bound, settings);
    ranks.meet(end);
  });
}

std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid,
                                                  Context &context) {
  if (program.stage != Stage::Tensor)
    throw Error(ErrorCode::BadUsage, "the reference runs source or a Tensor Graph, but the input is at the " +
                                         nameOf(program.stage).str() + " stage");
  return std::make_unique<ReferenceExecutor>(program, strictValid, context);
}

} // namespace ptoc
