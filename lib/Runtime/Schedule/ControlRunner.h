#pragma once

#include "Runtime/Module/Module.h"
#include "Runtime/Schedule/CheckScreen.h"

namespace ptoc::runtime {

/// Runs control programs on one device, one launch at a time. Repeating a launch allocates nothing.
class ControlRunner {
public:
  explicit ControlRunner(Device &device) : stitcher(device) {}

  /// `program` is valid, `arguments` are bound, and `settings` has a `stitchMax`.
  LaunchStats launch(const control::Program &program, const Arguments &arguments,
                     const LaunchSettings &settings);

private:
  LaunchStats runToEnd(const control::Body &body);
  void run(const control::Body &body);
  void run(const ScalarInstr &instr) { instr.run(registers.data()); }
  void run(const control::Loop &loop);
  void run(const control::Branch &branch);
  void run(const control::Check &check);
  void run(const control::ReadScalar &read);
  void run(const control::Allocate &allocate);
  void run(const control::Free &free) { stitcher.free(free.buffer); }
  void run(const control::EndBatch &) { stitcher.endBatch(BatchEnd::Requested); }
  void run(const control::Call &call);
  void run(const control::Exchange &exchange);
  void run(const control::Print &print);
  void run(const control::PrintTensor &print);

  PrintWriter printer;
  Stitcher stitcher;
  CheckScreen screen{stitcher};
  StopCheck *stopCheck = nullptr;
  const RegisterFile *registerFile = nullptr;
  std::vector<int64_t> registers;
};

} // namespace ptoc::runtime
