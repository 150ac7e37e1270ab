#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Support/Error.h"

namespace ptoc::runtime {

/// Runs nothing and holds nothing, so that a launch on it only shows what the launch would need.
class IdleDevice final : public Device, DeviceMemory {
public:
  LentMemory endlessMemory() { return {&nothing, int64_t{1} << 60}; }

  DeviceMemory *memory() override { return this; }
  bool isIdle() const override { return true; }
  void beginLaunch(const DeviceOptions &) override {}
  void discard(std::span<std::byte>) override {}
  void runBatch(std::span<const Wave>) override {}
  DeviceStats stats() const override { return {}; }

private:
  std::shared_ptr<std::byte> allocate(int64_t) override { return {std::shared_ptr<void>(), &nothing}; }
  void copyIn(std::byte *, std::span<const std::byte>) override {}
  void copyOut(std::span<std::byte>, const std::byte *) override {
    throw Error({.code = ErrorCode::BadArgument,
                 .message =
                     "the size of the workspace is not known before the launch: the host reads an element "
                     "that the kernel computes, or whose tensor is not given in CPU memory",
                 .fix = "let the runtime keep the workspace, or lend more than the stats of a launch show"});
  }

  std::byte nothing{};
};

} // namespace ptoc::runtime
