#include "Tools/Faults/FaultyDevice.h"

#include "Runtime/Schedule/Workspace.h"
#include "Support/ScalarOp.h"
#include "Support/SizeLimit.h"

#include <algorithm>
#include <deque>

namespace ptoc {
namespace {

class DeviceWrapper : public Device {
public:
  explicit DeviceWrapper(std::unique_ptr<Device> device) : inner(std::move(device)) {}

  DeviceMemory *memory() override { return inner->memory(); }
  Links *links() override { return inner->links(); }
  std::optional<std::vector<bool>> planEstimate(const control::Program &program) override {
    return inner->planEstimate(program);
  }
  void beginLaunch(const DeviceOptions &options) override { inner->beginLaunch(options); }
  void discard(std::span<std::byte> bytes) override { inner->discard(bytes); }
  bool isUnwritten(const std::byte *buffer, int64_t offset, int64_t bytes) override {
    return inner->isUnwritten(buffer, offset, bytes);
  }
  void noteRoundTrip() override { inner->noteRoundTrip(); }
  void wait() override { inner->wait(); }
  DeviceStats stats() const override { return inner->stats(); }

protected:
  const std::unique_ptr<Device> inner;
};

class OverlappingTemporaries final : public DeviceWrapper {
public:
  using DeviceWrapper::DeviceWrapper;

  void beginLaunch(const DeviceOptions &options) override {
    addresses.clear();
    inner->beginLaunch(options);
  }

  void discard(std::span<std::byte> bytes) override {
    // Generous, so that the first piece of memory serves for nearly all.
    const int64_t room =
        roundUp(std::max<int64_t>(std::ssize(bytes), DefaultWorkspaceBytes), runtime::Workspace::Alignment);
    shared.reset();
    addresses.push_back(shared.addressOf(shared.allocate(room)));
    inner->discard({addresses.back(), bytes.size()});
  }

  void runBatch(std::span<const Wave> waves) override {
    std::deque<std::vector<std::byte *>> buffers;
    std::deque<std::vector<Dispatch>> dispatches;
    std::vector<Wave> redirected;
    for (const Wave wave : waves) {
      for (Dispatch &dispatch : dispatches.emplace_back(wave.begin(), wave.end()))
        dispatch.buffers = buffers.emplace_back(buffersFor(dispatch));
      redirected.emplace_back(dispatches.back());
    }
    inner->runBatch(redirected);
  }

private:
  std::vector<std::byte *> buffersFor(const Dispatch &dispatch) const {
    std::vector<std::byte *> buffers(dispatch.buffers.begin(), dispatch.buffers.end());
    for (size_t i = 0; i < dispatch.allocations.size(); ++i)
      if (dispatch.allocations[i] != 0)
        buffers[i] = addresses[dispatch.allocations[i] - 1];
    return buffers;
  }

  runtime::Workspace shared{inner->memory()};
  std::vector<std::byte *> addresses; ///< Of each temporary of the launch.
};

class IgnoredDependences final : public DeviceWrapper {
public:
  IgnoredDependences(std::unique_ptr<Device> device, const int &stitchMax)
      : DeviceWrapper(std::move(device)), stitchMax(stitchMax) {}

  void runBatch(std::span<const Wave> waves) override {
    std::vector<Dispatch> calls;
    for (const Wave wave : waves)
      calls.insert(calls.end(), wave.begin(), wave.end());
    std::vector<Wave> merged;
    for (Wave rest = calls; !rest.empty(); rest = rest.subspan(merged.back().size()))
      merged.push_back(rest.first(std::min<size_t>(rest.size(), stitchMax)));
    inner->runBatch(merged);
  }

private:
  const int &stitchMax;
};

} // namespace

std::unique_ptr<Device> withOverlappingTemporaries(std::unique_ptr<Device> device) {
  return std::make_unique<OverlappingTemporaries>(std::move(device));
}

std::unique_ptr<Device> withoutDependences(std::unique_ptr<Device> device, const int &stitchMax) {
  return std::make_unique<IgnoredDependences>(std::move(device), stitchMax);
}

} // namespace ptoc
