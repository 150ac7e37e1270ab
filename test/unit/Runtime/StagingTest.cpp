#include "Recording.h"

#include <cstring>

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;

namespace {

/// Its one block sets the first element of its second buffer to one more than that of its first.
class DeviceWithMemory : public RecordingDevice, DeviceMemory {
public:
  DeviceWithMemory(Recording &recording, std::string &log)
      : RecordingDevice(recording, [this](const Dispatch &dispatch) { run(dispatch); }), log(log) {}

  DeviceMemory *memory() override { return this; }

private:
  std::shared_ptr<std::byte> allocate(int64_t bytes) override {
    log += "allocate ";
    const auto storage = std::make_shared<std::vector<std::byte>>(bytes);
    starts.push_back(storage->data());
    return {storage, storage->data()};
  }
  void copyIn(std::byte *onDevice, std::span<const std::byte> bytes) override {
    log += "in ";
    std::ranges::copy(bytes, onDevice);
  }
  void copyOut(std::span<std::byte> bytes, const std::byte *onDevice) override {
    log += "out(" + std::to_string(bytes.size()) + ") ";
    std::memcpy(bytes.data(), onDevice, bytes.size());
  }
  void run(const Dispatch &dispatch) {
    log += "run(" + std::to_string(dispatch.scalars[0]) + ") ";
    for (std::byte *buffer : dispatch.buffers)
      CHECK(std::ranges::count(starts, buffer) == 1);
    *reinterpret_cast<int32_t *>(dispatch.buffers[1]) = *reinterpret_cast<int32_t *>(dispatch.buffers[0]) + 1;
  }

  std::string &log;
  std::vector<std::byte *> starts;
};

} // namespace

TEST_CASE("a device with its own memory gets copies, and scalars are read from where they are") {
  TestKernel k({{"x", ParameterKind::In}, {"y", ParameterKind::Out}});
  k.setShape("x", {k.constant(2)}, DType::I32);
  k.setShape("y", {k.constant(2)}, DType::I32);
  const BufferId x = 0, y = 1, middle = k.newTemporary();
  const Reg given = k.newRegister(), computed = k.newRegister();
  const Body body = {{ReadScalar{given, x, DType::I32, k.constant(1)}},
                     {Allocate{middle, k.constant(4)}},
                     k.call({{x, false}, {middle, true}}, {given}),
                     {ReadScalar{computed, middle, DType::I32, k.constant(0)}},
                     k.call({{middle, false}, {y, true}}, {computed})};

  Recording recording;
  std::string log;
  runtime::Runtime runtime(
      k.module(body), [&](const DeviceCode &) { return std::make_unique<DeviceWithMemory>(recording, log); });
  std::array<int32_t, 2> input = {10, 20}, output = {0, 7};
  Arguments arguments(k.signature);
  arguments.bind();
  arguments.setData(x, reinterpret_cast<std::byte *>(input.data()));
  arguments.setData(y, reinterpret_cast<std::byte *>(output.data()));

  runtime.launch(0, arguments, {});
  CHECK(log == "allocate in allocate in allocate run(20) out(4) run(11) out(8) ");
  CHECK(output == std::array{12, 7});

  log.clear();
  input = {30, 40};
  runtime.launch(0, arguments, {});
  CHECK(log == "in in run(40) out(4) run(31) out(8) ");
  CHECK(output == std::array{32, 7});
}
