#include "Target/Ascend/Emulator/Emulator.h"

#include "Support/SharedObject.h"
#include "Target/Ascend/Device/TaskTable.h"
#include "Target/Ascend/Emulator/Core.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <deque>
#include <utility>

namespace ptoc {
namespace {

class Emulator final : public Device {
public:
  Emulator(const DeviceCode &code, const DeviceLibrary &built)
      : program(isa::decode(code)), library(built.bytes),
        kernels(program, *library.function<ptoc_emu::FindLink>("ptoc_emu_link_v1")()),
        table(program, kernels.machine.cubeCores) {
    for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
      auto *dispatcher = library.function<ptoc_emu::Dispatcher>("ptoc_dispatch_" + std::string(nameOf(kind)));
      for (int i = 0; i < kernels.machine.cores(kind); ++i)
        cores.emplace_back(kernels, static_cast<int>(cores.size()), dispatcher);
    }
  }

  void beginLaunch(const DeviceOptions &) override { tasks = 0; }
  void discard(std::span<std::byte> bytes) override {
    sim::poison(bytes.data(), std::ssize(bytes), sim::NanPoison);
  }
  DeviceStats stats() const override { return {tasks}; }

  void runBatch(std::span<const Wave> waves) override {
    table.fill(waves);
    emu::Batch batch(program, kernels.machine.cubeCores, waves, table.words());
    for (emu::Core &core : cores)
      core.begin(batch, table.words().data());
    for (bool progressed = true; std::exchange(progressed, false);)
      for (emu::Core &core : cores)
        progressed |= core.advance();
    // A core that is stuck in a block is why the others are stuck at the barrier.
    for (bool isInBlock : {true, false})
      for (const emu::Core &core : cores)
        if (core.isInBlock() == isInBlock)
          core.requireCleanEnd();
    table.checkReports();
    tasks += table.taskCount();
  }

private:
  const isa::Program program;
  const SharedObject library;
  emu::Kernels kernels;
  vendor::TaskTable table;
  std::deque<emu::Core> cores;
  int64_t tasks = 0;
};

} // namespace

std::unique_ptr<Device> createEmulator(const DeviceCode &code, const DeviceLibrary &library) {
  if (code.target != TargetKind::A2A3)
    throw Error(ErrorCode::BadModule, "vendor-emu runs only code for a2a3");
  return std::make_unique<Emulator>(code, library);
}

} // namespace ptoc
