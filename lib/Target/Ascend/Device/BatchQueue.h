#pragma once

#include "Target/Ascend/Device/Launcher.h"
#include "Target/Ascend/Device/Parcels.h"

#include <array>

namespace ptoc::vendor {

/// Puts batches and copies on the streams of one card, and collects the cores' reports afterwards.
///
/// Whatever ptoc queues on a card runs in the order that it was queued, whichever streams it is on. Otherwise
/// two dispatchers could each hold some of the cores, and wait at their barriers for ever. That order also
/// lets all streams share the workspace and the tables.
class BatchQueue {
public:
  BatchQueue(const Card &card, const isa::Program &program, const Launcher &launcher);
  BatchQueue(const BatchQueue &) = delete;
  BatchQueue &operator=(const BatchQueue &) = delete;
  ~BatchQueue();

  /// `stream` is as in `Queue`. Throws the failure of an earlier launch, if one has come to light.
  void beginLaunch(void *stream);
  /// Gives the number of tasks.
  int64_t run(std::span<const Wave> waves);
  void copyIn(std::byte *onDevice, std::span<const std::byte> bytes);
  void copyOut(std::span<std::byte> bytes, const std::byte *onDevice);
  void copyWithin(std::byte *to, std::span<const std::byte> from);
  /// `work` gets a stream that is never null.
  void enqueue(const std::function<void(void *stream)> &work);
  void synchronise();
  std::shared_ptr<std::byte> allocate(int64_t bytes);
  /// For all that is queued. It also looks at the reports of the graphs that have captured a batch.
  void wait();

private:
  struct TableOnDevice {
    std::byte *start = nullptr;
    size_t capacity = 0;
  };

  std::byte *placeTable(size_t bytes);
  /// Runs `queue`, which uses a copy of `bytes`, when it is this stream's turn.
  void submit(std::span<const std::byte> bytes, auto &&queue);
  /// Waits for the launch's stream.
  void drain();
  /// Takes back the parcels that the device has finished with, and throws the first failure in them.
  void collect(bool waits);
  void waitQuietly() const noexcept;
  void refuseInCapture(const char *what, const char *fix) const;
  void takeTurnInGraph();

  const Card &card;
  const Acl &acl;
  const Launcher &launcher;
  const bool chainsBatches;
  const int cubeCores;
  const uint64_t syncAddress;
  TaskTable table;
  bool hasRun = false; ///< The cores are known to take this library's kernel.

  /// A batch that reads the last one's closing alarm goes into the other table.
  std::array<TableOnDevice, 2> tables;
  std::vector<std::shared_ptr<std::byte>> tableMemory; ///< Outgrown ones stay, as a graph may use them.
  ParcelStore store;
  Parcels queued, captured;
  std::vector<std::shared_ptr<void>> capturedEvents;

  // Of the launch at hand.
  uint64_t launch = 0;
  void *stream = nullptr;
  bool isCapturing = false;
  void *graph = nullptr;
  size_t currentTable = 0;
  const std::byte *lastAlarm = nullptr;
};

} // namespace ptoc::vendor
