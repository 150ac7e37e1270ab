#include "Runtime/Schedule/ControlRunner.h"

#include "Runtime/Device/StopCheck.h"
#include "Support/Elements.h"

namespace ptoc::runtime {

LaunchStats ControlRunner::launch(const control::Program &program, const Arguments &arguments,
                                  const LaunchSettings &settings) {
  registerFile = &program.registers;
  registers.resize(program.registers.size());
  std::ranges::transform(program.registers, registers.begin(), &RegisterInfo::initial);
  std::ranges::copy(arguments.scalars(), registers.begin());

  stopCheck = settings.device.stop;
  printer = PrintWriter(settings.print);
  stitcher.beginLaunch(program.bufferCount, arguments, settings);
  try {
    return runToEnd(program.body);
  } catch (...) {
    stitcher.abandon();
    throw;
  }
}

LaunchStats ControlRunner::runToEnd(const control::Body &body) {
  try {
    run(body);
  } catch (const Error &) {
    stitcher.finishChecks();
    throw;
  }
  return stitcher.endLaunch();
}

void ControlRunner::run(const control::Body &body) {
  for (const control::Statement &statement : body)
    std::visit([this](const auto &action) { run(action); }, statement.action);
}

void ControlRunner::run(const control::Loop &loop) {
  const int64_t stop = registers[loop.stop], step = registers[loop.step];
  if (step <= 0)
    throw Error(ErrorCode::InvalidValue, "a loop's step must be positive, but it is " + std::to_string(step));
  stitcher.endInstance();
  for (int64_t index = registers[loop.start], trip = 0; index < stop; ++trip) {
    // By the second trip, what the loop reads has been waited for.
    if (trip == 1 && screen.provesHarmless(loop, registers))
      return;
    if (stopCheck)
      stopCheck->throwIfRequested();
    registers[loop.index] = index;
    run(loop.body);
    stitcher.endInstance();
    if (__builtin_add_overflow(index, step, &index))
      break;
  }
}

void ControlRunner::run(const control::Branch &branch) {
  run(registers[branch.condition] ? branch.whenTrue : branch.whenFalse);
}

void ControlRunner::run(const control::Check &check) {
  if (!registers[check.condition])
    throw control::failureOf(check, *registerFile, registers.data());
}

void ControlRunner::run(const control::ReadScalar &read) {
  const std::byte *element = stitcher.await(read.buffer, registers[read.offset], sizeOf(read.dtype));
  registers[read.result] =
      isFloat(read.dtype) ? floatToWord(loadFloat(element, read.dtype)) : loadInteger(element, read.dtype);
}

void ControlRunner::run(const control::Allocate &allocate) {
  stitcher.allocate(allocate.buffer, registers[allocate.bytes], allocate.where);
}

void ControlRunner::run(const control::Call &call) {
  if (registers[call.gridSize] > 0)
    stitcher.call(call, registers.data());
}

void ControlRunner::run(const control::Exchange &exchange) {
  if (registers[exchange.condition])
    stitcher.exchange(exchange, registers.data());
}

void ControlRunner::run(const control::Print &print) {
  if (!printer.isHeard())
    return;
  std::vector<PrintedScalar> arguments;
  arguments.reserve(print.arguments.size());
  for (Reg reg : print.arguments)
    arguments.push_back({registers[reg], (*registerFile)[reg].isFloat});
  printer.write(print.text, arguments);
}

void ControlRunner::run(const control::PrintTensor &print) {
  if (!printer.isHeard())
    return;
  PrintedTensor tensor{print.dtype};
  for (const control::PrintedAxis &axis : print.axes) {
    tensor.shape.push_back(registers[axis.size]);
    tensor.valid.push_back(registers[axis.valid]);
  }
  tensor.elementAt = [&](std::span<const int64_t> index) {
    int64_t element = registers[print.offset];
    for (size_t axis = 0; axis < index.size(); ++axis)
      element = applyScalar(ScalarOp::Add, element,
                            applyScalar(ScalarOp::Mul, index[axis], registers[print.axes[axis].stride]));
    return stitcher.await(print.buffer, element, sizeOf(print.dtype));
  };
  printer.write(tensor);
}

} // namespace ptoc::runtime
