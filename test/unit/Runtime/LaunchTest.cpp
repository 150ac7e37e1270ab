#include "Recording.h"

#include <atomic>
#include <latch>
#include <thread>

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;

namespace {

thread_local int64_t allocationCount = 0;

class CountingDevice : public Device {
public:
  explicit CountingDevice(std::latch *meeting = nullptr) : meeting(meeting) {}

  void beginLaunch(const DeviceOptions &) override {
    tasks = 0;
    if (meeting)
      meeting->arrive_and_wait();
  }
  void discard(std::span<std::byte>) override {}
  void runBatch(std::span<const Wave> waves) override {
    for (const Wave &wave : waves)
      tasks += wave.size();
  }
  DeviceStats stats() const override { return {tasks}; }

private:
  std::latch *meeting;
  int64_t tasks = 0;
};

/// 500 trips of two calls and a temporary; a check fails in trip `n`.
struct Trips : TestKernel {
  Trips() : TestKernel({{"n", ParameterKind::Int}}) {
    const Reg i = newRegister(), isEarly = newRegister();
    const BufferId scratch = newTemporary();
    body = {loop(i, 500,
                 {{Allocate{scratch, constant(9000)}},
                  call({window(scratch, true, i, {{4, 500}})}, {i}),
                  {ScalarInstr{ScalarOp::Less, isEarly, i, 0}},
                  {Check{isEarly, ErrorCode::AssertionFailed}},
                  call({{scratch, false}}),
                  {Free{scratch}}})};
  }

  static LaunchStats launch(runtime::Runtime &runtime, Arguments &arguments, int64_t failingTrip = 500) {
    arguments.clear();
    arguments.setScalar(0, failingTrip);
    arguments.bind();
    return runtime.launch(0, arguments, {});
  }

  Body body;
};

} // namespace

void *operator new(size_t size) {
  ++allocationCount;
  return std::malloc(size);
}
// A sanitizer has its own of this one, whose memory would not suit the `delete` here.
void *operator new(size_t size, const std::nothrow_t &) noexcept { return operator new(size); }
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

TEST_CASE_METHOD(Trips, "a warm launch allocates nothing, even after one that failed") {
  runtime::Runtime runtime(module(body),
                           [](const DeviceCode &) { return std::make_unique<CountingDevice>(); });
  Arguments arguments(signature);
  const LaunchStats cold = launch(runtime, arguments);
  CHECK_THROWS_AS(launch(runtime, arguments, 200), Error);

  const int64_t before = allocationCount;
  const LaunchStats warm = launch(runtime, arguments);
  const int64_t after = allocationCount;
  CHECK(before > 0);
  CHECK(after == before);
  CHECK(warm.device.tasks == 1000);
  CHECK(warm.batches == cold.batches);
  CHECK(warm.workspaceBytes == cold.workspaceBytes);
}

TEST_CASE_METHOD(Trips, "launches that overlap each have a device of their own") {
  constexpr int Threads = 4;
  std::latch meeting(Threads);
  std::atomic<int> devices = 0, complete = 0;
  runtime::Runtime runtime(module(body), [&](const DeviceCode &) {
    ++devices;
    return std::make_unique<CountingDevice>(&meeting);
  });
  std::vector<std::jthread> threads(Threads);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      Arguments arguments(signature);
      complete += launch(runtime, arguments).device.tasks == 1000;
    });
  threads.clear();
  CHECK(devices == Threads);
  CHECK(complete == Threads);
}
