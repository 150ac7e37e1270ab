#include "Target/Ascend/Device/BatchQueue.h"
#include "Target/Ascend/Device/VendorDevices.h"

namespace ptoc {
namespace {

class NpuDevice final : public Device, DeviceMemory {
public:
  NpuDevice(const DeviceCode &code, const DeviceLibrary &library)
      : program(isa::decode(code)), launcher(library) {}

  DeviceMemory *memory() override { return this; }

  void beginLaunch(const DeviceOptions &options) override {
    // No card is touched before a launch names one.
    if (!card)
      card = std::make_unique<vendor::Card>(acl, options.queue.card);
    if (!queue)
      queue = std::make_unique<vendor::BatchQueue>(*card, program, launcher);
    tasks = 0;
    queue->beginLaunch(options.queue.stream);
  }

  void discard(std::span<std::byte>) override {}
  void runBatch(std::span<const Wave> waves) override { tasks += queue->run(waves); }
  DeviceStats stats() const override { return {tasks}; }

  void wait() override {
    if (queue)
      queue->wait();
  }

private:
  std::shared_ptr<std::byte> allocate(int64_t bytes) override { return queue->allocate(bytes); }
  void copyIn(std::byte *onDevice, std::span<const std::byte> bytes) override {
    queue->copyIn(onDevice, bytes);
  }
  void copyOut(std::span<std::byte> bytes, const std::byte *onDevice) override {
    queue->copyOut(bytes, onDevice);
  }
  void copyWithin(std::byte *to, std::span<const std::byte> from) override { queue->copyWithin(to, from); }
  void enqueue(const std::function<void(void *)> &work) override { queue->enqueue(work); }
  void synchronise() override { queue->synchronise(); }

  const vendor::Acl acl; ///< First, as the launcher's library needs it.
  const isa::Program program;
  const vendor::Launcher launcher;
  std::unique_ptr<vendor::Card> card;
  std::unique_ptr<vendor::BatchQueue> queue;
  int64_t tasks = 0;
};

} // namespace

std::unique_ptr<Device> createNpuDevice(const DeviceCode &code, const DeviceLibrary &library) {
  return std::make_unique<NpuDevice>(code, library);
}

} // namespace ptoc
