#include "Runtime/Runtime.h"

#include "Runtime/Schedule/ControlRunner.h"
#include "Runtime/Schedule/IdleDevice.h"

namespace ptoc::runtime {
namespace {

int64_t countBlocks(const Kernel &kernel, const DeviceCode &code) {
  std::vector<bool> isCalled(code.blocks.size());
  control::forEachStatement(kernel.program.body, [&](const control::Statement &statement) {
    if (const auto *call = std::get_if<control::Call>(&statement.action))
      isCalled[code.tasks[call->task].blocks.front()] = true;
  });
  return std::ranges::count(isCalled, true);
}

} // namespace

/// What one launch needs to itself.
struct Runtime::Engine {
  Engine(const DeviceFactory &createDevice, const DeviceCode &code)
      : device(createDevice(code)), runner(*device) {}

  std::unique_ptr<Device> device;
  ControlRunner runner;
};

Runtime::Runtime(Module module, DeviceFactory factory)
    : loaded(std::move(module)), createDevice(std::move(factory)) {
  validate(loaded);
  for (const Kernel &kernel : loaded.kernels)
    blockCounts.push_back(countBlocks(kernel, loaded.code));
  // Code that the device refuses is an error of the load, not of the first launch.
  const Pool<Engine>::Loan first(engines, createDevice, loaded.code);
}

Runtime::~Runtime() = default;

LaunchStats Runtime::launch(size_t kernel, const Arguments &arguments, LaunchSettings settings) {
  ranks::Communicator *ranks = arguments.communicator();
  if (!ranks || ranks->size() == 1)
    return launchRank(kernel, arguments, std::move(settings));
  return ranks->guard(ranks::endOfKernel(arguments.signature().name), [&] {
    // The twin has collectives too, so all ranks run it if any wants its text.
    if (loaded.kernels[kernel].printingTwin &&
        ranks->meet({"the start of a kernel that prints"}, settings.print != nullptr) && !settings.print)
      settings.print = [](std::string_view) {};
    return launchRank(kernel, arguments, std::move(settings));
  });
}

LaunchStats Runtime::launchRank(size_t kernel, const Arguments &arguments, LaunchSettings settings) {
  settings.stitchMax = settings.stitchMax.value_or(loaded.stitchMax);
  const std::optional<int> card = settings.device.queue.card;
  Pool<Engine>::Loan engine(card ? enginesOfCard.at(*card) : engines, createDevice, loaded.code);
  if (settings.device.estimate) {
    engine->device->planEstimate(loaded.kernels[kernel].program);
    settings.print = {}; // There are no values to show.
  }
  if (const std::optional<control::Program> &twin = loaded.kernels[kernel].printingTwin;
      twin && settings.print) {
    LaunchSettings unrecorded = settings;
    unrecorded.device.recorder = nullptr;
    engine->runner.launch(*twin, arguments, unrecorded);
  }
  LaunchStats stats = engine->runner.launch(loaded.kernels[kernel].program, arguments, settings);
  stats.blocks = blockCounts[kernel];
  return stats;
}

int64_t Runtime::measureWorkspace(size_t kernel, const Arguments &arguments, LaunchSettings settings) const {
  IdleDevice device;
  settings.stitchMax = settings.stitchMax.value_or(loaded.stitchMax);
  settings.workspace = device.endlessMemory();
  const bool prints = static_cast<bool>(std::exchange(settings.print, {}));
  ControlRunner runner(device);
  int64_t bytes = runner.launch(loaded.kernels[kernel].program, arguments, settings).workspaceBytes;
  if (const std::optional<control::Program> &twin = loaded.kernels[kernel].printingTwin; twin && prints)
    bytes = std::max(bytes, runner.launch(*twin, arguments, settings).workspaceBytes);
  return bytes;
}

void Runtime::wait() {
  std::exception_ptr failure;
  for (Pool<Engine> &pool : enginesOfCard)
    pool.forEach([&](Engine &engine) {
      try {
        engine.device->wait();
      } catch (const Error &) {
        failure = failure ? failure : std::current_exception();
      }
    });
  if (failure)
    std::rethrow_exception(failure);
}

std::optional<std::vector<bool>> Runtime::planEstimate(size_t kernel) {
  Pool<Engine>::Loan engine(engines, createDevice, loaded.code);
  return engine->device->planEstimate(loaded.kernels[kernel].program);
}

} // namespace ptoc::runtime
