#include "Replay.h"

#include "Runtime/Runtime.h"
#include "Target/Ascend/Simulator/Core.h"
#include "Target/Ascend/Simulator/Simulator.h"
#include "Tools/Launch/Launch.h"

namespace ptoc::test {
namespace {

/// Enough for each of two slots to be used again.
constexpr int64_t SampledTrips = 4;

using Samples = std::map<std::pair<uint32_t, bool>, Sample>; ///< By task, and whether it is the last call.

class SamplingDevice final : public Device {
public:
  SamplingDevice(const DeviceCode &code, Samples &samples)
      : simulator(createSimulator(code)), tasks(code.tasks), samples(samples) {}

  void beginLaunch(const DeviceOptions &options) override { simulator->beginLaunch(options); }
  void discard(std::span<std::byte> bytes) override { simulator->discard(bytes); }
  DeviceStats stats() const override { return simulator->stats(); }

  void runBatch(std::span<const Wave> waves) override {
    for (const Wave &wave : waves) {
      for (const Dispatch &call : wave) {
        const int64_t trips = tasks[call.task].isMixed() ? 1 : std::min(SampledTrips, call.gridSize);
        const bool isFirst = !samples.contains({call.task, false});
        if (isFirst)
          samples[{call.task, false}] = sampleOf(call, 0, trips);
        if (!isFirst || trips < call.gridSize)
          samples[{call.task, true}] = sampleOf(call, call.gridSize - trips, call.gridSize);
      }
      simulator->runBatch({&wave, 1});
    }
  }

private:
  static Sample sampleOf(const Dispatch &call, int64_t begin, int64_t end) {
    Sample sample{call.task, begin, end, {call.scalars.begin(), call.scalars.end()}};
    for (size_t i = 0; i < call.buffers.size(); ++i)
      sample.buffers.emplace_back(call.buffers[i], call.buffers[i] + call.bufferBytes[i]);
    return sample;
  }

  std::unique_ptr<Device> simulator;
  std::vector<TaskInfo> tasks;
  Samples &samples;
};

struct SamplingExecutor : Executor {
  explicit SamplingExecutor(Module module)
      : runtime(std::move(module),
                [this](const DeviceCode &code) { return std::make_unique<SamplingDevice>(code, samples); }) {}

  std::vector<Signature> signatures() const override {
    std::vector<Signature> all;
    std::ranges::transform(runtime.module().kernels, std::back_inserter(all), &Kernel::signature);
    return all;
  }
  LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &settings) override {
    return runtime.launch(kernel, arguments, settings);
  }

  Samples samples;
  runtime::Runtime runtime;
};

void erase(isa::Body &body, const Deletion &deletion, size_t &number) {
  for (auto statement = body.begin(); statement != body.end();) {
    if (auto *loop = std::get_if<isa::Loop>(&*statement)) {
      erase(loop->body, deletion, number);
    } else if (auto *branch = std::get_if<isa::Branch>(&*statement)) {
      erase(branch->then, deletion, number);
      erase(branch->otherwise, deletion, number);
    }
    const bool goes = std::holds_alternative<isa::Instr>(*statement) && deletion.contains(number++);
    statement = goes ? body.erase(statement) : statement + 1;
  }
}

} // namespace

std::vector<Sample> takeSamples(Module module, const LaunchOptions &options) {
  SamplingExecutor executor(std::move(module));
  runLaunch(options, executor);
  std::vector<Sample> all;
  for (auto &[key, sample] : executor.samples)
    all.push_back(std::move(sample));
  return all;
}

void erase(isa::Block &block, const Deletion &deletion) {
  size_t number = 0;
  erase(block.body, deletion, number);
}

bool simulatorReports(const isa::Program &program, Sample sample) {
  std::vector<std::byte *> addresses;
  std::vector<int64_t> sizes;
  for (std::vector<std::byte> &buffer : sample.buffers) {
    addresses.push_back(buffer.data());
    sizes.push_back(std::ssize(buffer));
  }
  constexpr int Members = sim::Group::Members;
  sim::Launch launch;
  std::deque<sim::Core> cores;
  const Dispatch call{sample.task, sample.end, addresses, sizes, sample.scalars};
  std::array<sim::Task, Members> tasks;
  std::array<sim::TaskLog, Members> logs;
  for (int member = 0; member < Members; ++member) {
    tasks[member] = {{member, sample.begin, sample.end}, &call, member};
    cores.emplace_back(program, launch);
  }
  try {
    if (program.tasks[sample.task].isMixed())
      sim::Core::runTogether(std::array{&cores[0], &cores[1], &cores[2]}, tasks.data(), 0, logs.data());
    else
      cores[0].run(tasks[0], 0, logs[0]);
    return false;
  } catch (const Error &error) {
    if (error.diagnostic().code != ErrorCode::Hazard)
      throw;
    return true;
  }
}

} // namespace ptoc::test
