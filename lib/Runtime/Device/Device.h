#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ptoc {

namespace control {
struct Call;
struct Program;
} // namespace control
class Links;
struct Constant;
class Recorder;
class StopCheck;

/// One call of a task. The trips of its grid are independent, and each core runs a range of them.
struct Dispatch {
  uint32_t task;
  int64_t gridSize; ///< Positive.
  std::span<std::byte *const> buffers;
  std::span<const int64_t> bufferBytes;
  std::span<const int64_t> scalars;
  /// For each buffer: n for the temporary of the launch's n-th `discard`, or 0 for a parameter.
  std::span<const uint64_t> allocations = {};
  const control::Call *call = nullptr; ///< The statement that issued it.
};

/// Dispatches that do not depend on one another.
using Wave = std::span<const Dispatch>;

inline constexpr int MostCards = 64;

/// Where a launch runs on an NPU.
struct Queue {
  std::optional<int> card; ///< That of the tensors; none if they are all in the host's memory.
  void *stream = nullptr;  ///< The caller's. With one, batches are only queued; without, each is waited for.
};

struct DeviceOptions {
  unsigned threads = 0; ///< 0: one for each core of this machine.
  uint64_t seed = 0;    ///< The simulator's order of pipes and tasks.
  bool checkHazards = true;
  bool estimate = false; ///< Timing only: the outputs are not computed.
  Recorder *recorder = nullptr;
  StopCheck *stop = nullptr; ///< Null if nothing can end the launch early.
  Queue queue = {};
  const std::vector<Constant> *constants = nullptr; ///< Null if there are none.
};

/// A figure that only some devices have, under its key in `--stats`.
struct Counter {
  std::string name;
  int64_t value;
};

struct DeviceStats {
  int64_t tasks = 0;
  std::optional<int64_t> cycles; ///< Modelled.
  std::optional<double> microseconds;
  std::vector<Counter> counters = {};
};

/// Memory that only its device can address. A copy comes after the batches so far and before later ones, and
/// has finished with the host's bytes when it returns.
class DeviceMemory {
public:
  virtual ~DeviceMemory() = default;

  /// `bytes` is positive. The result must not outlive the device.
  virtual std::shared_ptr<std::byte> allocate(int64_t bytes) = 0;
  virtual void copyIn(std::byte *onDevice, std::span<const std::byte> bytes) = 0;
  virtual void copyOut(std::span<std::byte> bytes, const std::byte *onDevice) = 0;
  /// The two do not overlap.
  virtual void copyWithin(std::byte * /*to*/, std::span<const std::byte> /*from*/) {}
  /// Has `work` put something on the launch's stream, after the batches so far.
  virtual void enqueue(const std::function<void(void *stream)> & /*work*/) {}
  /// Waits for the batches so far, and throws the error of a check that has failed in them.
  virtual void synchronise() {}
};

/// Runs blocks for one launch at a time. Failures are thrown as `Error`.
class Device {
public:
  virtual ~Device() = default;

  /// Where the buffers of dispatches must be, if not in the host's memory.
  virtual DeviceMemory *memory() { return nullptr; }
  /// Null unless it simulates the time of exchanges.
  virtual Links *links() { return nullptr; }
  /// Whether it runs nothing, so that a launch on it must not disturb the other ranks.
  virtual bool isIdle() const { return false; }

  /// Comes before a launch of `program` that is an estimate. Returns, by `BufferId`, the buffers whose
  /// contents it needs; it touches no others. Returns nothing if the device has no cycle model.
  virtual std::optional<std::vector<bool>> planEstimate(const control::Program &) { return std::nullopt; }

  virtual void beginLaunch(const DeviceOptions &options) = 0;
  /// `bytes` now belongs to a new temporary, which no pending task touches, and holds nothing meaningful.
  virtual void discard(std::span<std::byte> bytes) = 0;
  /// Whether the device knows that nothing has written some of these bytes of a buffer.
  virtual bool isUnwritten(const std::byte * /*buffer*/, int64_t /*offset*/, int64_t /*bytes*/) {
    return false;
  }
  /// The host is about to read a buffer of which it has no current copy.
  virtual void noteRoundTrip() {}
  /// Runs the waves in order, and returns when the last is complete. No wave of the launch runs after one in
  /// which a check fails, and the error is that of the first such call and trip. On a caller's stream it
  /// returns at once, and the error comes from a later `beginLaunch`, copy or `wait`.
  virtual void runBatch(std::span<const Wave> waves) = 0;
  /// For the batches that earlier launches have left on streams.
  virtual void wait() {}
  /// Since `beginLaunch`.
  virtual DeviceStats stats() const = 0;
};

} // namespace ptoc
