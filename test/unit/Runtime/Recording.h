#pragma once

#include "../Module/TestKernel.h"
#include "Runtime/Runtime.h"
#include "Support/Memory.h"

namespace ptoc::test {

struct RecordedCall {
  uint32_t block;
  int batch, wave; ///< From 0; waves are counted over the whole launch.
  std::vector<std::byte *> buffers;
  std::vector<int64_t> scalars;
};

struct Recording {
  std::vector<RecordedCall> calls;
  std::vector<std::span<std::byte>> discards;
  int roundTrips = 0;
  LaunchStats stats;
};

/// Stands in for what a block would do.
using BlockEffect = std::function<void(const Dispatch &)>;

class RecordingDevice : public Device {
public:
  RecordingDevice(Recording &recording, BlockEffect effect)
      : recording(recording), effect(std::move(effect)) {}

  void beginLaunch(const DeviceOptions &) override { batchCount = waveCount = 0; }
  void discard(std::span<std::byte> bytes) override { recording.discards.push_back(bytes); }
  void noteRoundTrip() override { ++recording.roundTrips; }
  DeviceStats stats() const override { return {}; }

  void runBatch(std::span<const Wave> waves) override {
    for (const Wave &wave : waves) {
      for (const Dispatch &dispatch : wave) {
        recording.calls.push_back({dispatch.task,
                                   batchCount,
                                   waveCount,
                                   {dispatch.buffers.begin(), dispatch.buffers.end()},
                                   {dispatch.scalars.begin(), dispatch.scalars.end()}});
        if (effect)
          effect(dispatch);
      }
      ++waveCount;
    }
    ++batchCount;
  }

private:
  Recording &recording;
  BlockEffect effect;
  int batchCount = 0, waveCount = 0;
};

/// A kernel with one parameter, `inout y: f32[1 << 20]`, which is buffer 0.
struct OneTensor : TestKernel {
  OneTensor() : TestKernel({{"y", ParameterKind::InOut}}) { setShape("y", {constant(Elements)}); }

  Arguments bind(const Signature &loaded) const {
    Arguments arguments(loaded);
    arguments.bind();
    arguments.setData(0, memory.data());
    return arguments;
  }

  Recording launch(const control::Body &body, const LaunchSettings &settings = {},
                   const BlockEffect &effect = {}) const {
    Recording recording;
    runtime::Runtime runtime(module(body), [&](const DeviceCode &) {
      return std::make_unique<RecordingDevice>(recording, effect);
    });
    recording.stats = runtime.launch(0, bind(signature), settings);
    return recording;
  }

  static constexpr int64_t Elements = 1 << 20;
  runtime::Pages memory{4 * Elements};
  Reg i = newRegister();
};

} // namespace ptoc::test
