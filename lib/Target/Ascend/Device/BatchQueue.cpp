#include "Target/Ascend/Device/BatchQueue.h"

#include <bit>
#include <mutex>
#include <utility>

namespace ptoc::vendor {
namespace {

/// The last thing that any module has queued on a card.
struct Turn {
  std::mutex mutex;
  void *stream = nullptr, *event = nullptr;
  const BatchQueue *owner = nullptr;
  void *graph = nullptr, *streamInGraph = nullptr; ///< The same, of what has been captured.
};

/// The cores are the whole process's, so this must be too.
Turn &turnOn(const Card &card) {
  static std::array<Turn, MostCards> turns;
  return turns.at(card.number());
}

Diagnostic withNote(const Error &error, const char *note) {
  Diagnostic diagnostic = error.diagnostic();
  diagnostic.notes.push_back({{}, note});
  return diagnostic;
}

} // namespace

BatchQueue::BatchQueue(const Card &card, const isa::Program &program, const Launcher &launcher)
    : card(card), acl(card.acl), launcher(launcher), chainsBatches(launcher.chainsBatches()),
      cubeCores(card.cubeCores()), syncAddress(program.target == TargetKind::A2A3 ? card.syncAddress() : 0),
      table(program, cubeCores), store(card) {}

BatchQueue::~BatchQueue() {
  waitQuietly();
  tableMemory.clear(); // Freeing it looks at the parcels.
  Turn &turn = turnOn(card);
  const std::lock_guard lock(turn.mutex);
  if (turn.owner == this) {
    turn.event = nullptr;
    turn.owner = nullptr;
  }
}

void BatchQueue::waitQuietly() const noexcept {
  if (queued.empty())
    return;
  try {
    const Card::Visit visit(card);
    acl.waitForEvent(queued.back().event.get());
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): there is nobody to tell.
  }
}

void BatchQueue::beginLaunch(void *callersStream) {
  ++launch;
  stream = callersStream;
  lastAlarm = nullptr;
  currentTable = 0;
  const Card::Visit visit(card, stream);
  int status = 0;
  if (stream && acl.getCapture.address)
    acl.getCapture(stream, &status, &graph);
  isCapturing = status != 0;
  if (!isCapturing) // A capture forbids asking after events.
    collect(/*waits=*/!stream);
}

void BatchQueue::refuseInCapture(const char *what, const char *fix) const {
  if (isCapturing)
    throw Error({.code = ErrorCode::BadArgument,
                 .message = std::string("a graph cannot capture this launch, as it ") + what,
                 .fix = fix});
}

std::shared_ptr<std::byte> BatchQueue::allocate(int64_t bytes) {
  refuseInCapture("allocates device memory",
                  "launch it once with arguments of these sizes before the capture");
  const std::shared_ptr<std::byte> memory = card.allocate(bytes);
  return {memory.get(), [this, memory](std::byte *) { waitQuietly(); }};
}

std::byte *BatchQueue::placeTable(size_t bytes) {
  constexpr size_t SmallestTable = 256 << 10;
  currentTable ^= lastAlarm != nullptr;
  TableOnDevice &place = tables[currentTable];
  if (place.capacity < bytes) {
    const size_t capacity = std::max(std::bit_ceil(bytes), SmallestTable);
    place = {tableMemory.emplace_back(allocate(static_cast<int64_t>(capacity))).get(), capacity};
  }
  return place.start;
}

/// A capture may branch onto several streams.
void BatchQueue::takeTurnInGraph() {
  Turn &turn = turnOn(card);
  const std::lock_guard lock(turn.mutex);
  void *const last = std::exchange(turn.streamInGraph, stream);
  if (std::exchange(turn.graph, graph) != graph || last == stream)
    return;
  // The handle may have been that of an earlier graph.
  int status = 0;
  void *graphOfLast = nullptr;
  if (acl.getCapture.address(last, &status, &graphOfLast) != 0 || status == 0 || graphOfLast != graph)
    return;
  void *const event = capturedEvents.emplace_back(card.createEvent()).get();
  acl.recordEvent(event, last);
  acl.queueWait(stream, event);
}

void BatchQueue::submit(std::span<const std::byte> bytes, auto &&queue) {
  // A graph may be replayed for as long as the module lives, and keeps no order with what is outside it.
  if (isCapturing) {
    takeTurnInGraph();
    return queue(store.pack(bytes, captured));
  }
  Parcel &parcel = store.pack(bytes, queued);
  parcel.launch = launch;
  try {
    if (!parcel.event)
      parcel.event = card.createEvent();
    Turn &turn = turnOn(card);
    const std::lock_guard lock(turn.mutex);
    if (turn.event && turn.stream != stream)
      acl.queueWait(stream, turn.event);
    queue(parcel);
    acl.recordEvent(parcel.event.get(), stream);
    turn.stream = stream;
    turn.event = parcel.event.get();
    turn.owner = this;
  } catch (const Error &) {
    acl.waitForStream.address(stream); // A part may have been queued, with no event to show its end.
    store.takeBack(queued, std::prev(queued.end()));
    throw;
  }
}

int64_t BatchQueue::run(std::span<const Wave> waves) {
  const Card::Visit visit(card, stream);
  table.fill(waves);
  const bool mustBeSeen = !stream || (table.canFail() && !chainsBatches);
  if (mustBeSeen)
    refuseInCapture("has to wait for its checks", "compile the module again with this ptoc");
  // Later batches may rely on this one's checks, and are queued before the host knows that those have passed.
  const int64_t closingAlarm = !mustBeSeen && (table.canFail() || lastAlarm) ? table.addClosingAlarm() : 0;
  std::byte *const onDevice = placeTable(table.words().size_bytes());
  if (lastAlarm)
    table.setOpeningAlarm((reinterpret_cast<intptr_t>(lastAlarm) - reinterpret_cast<intptr_t>(onDevice)) /
                          static_cast<intptr_t>(sizeof(int64_t)));
  lastAlarm = closingAlarm ? onDevice + closingAlarm * sizeof(int64_t) : nullptr;

  submit(std::as_bytes(table.words()), [&](Parcel &parcel) {
    acl.queueCopy(onDevice, parcel.bytes, parcel.room.data(), parcel.bytes, Acl::HostToDevice, stream);
    launcher.launch(onDevice, cubeCores, syncAddress, stream);
    parcel.hasReports = table.canFail() || (!isCapturing && (!hasRun || !stream));
    if (const size_t bytes = table.reports().size_bytes(); parcel.hasReports)
      acl.queueCopy(parcel.room.data(), bytes, onDevice, bytes, Acl::DeviceToHost, stream);
  });
  if (mustBeSeen)
    drain();
  return table.taskCount();
}

void BatchQueue::copyIn(std::byte *onDevice, std::span<const std::byte> bytes) {
  constexpr size_t LargestQueuedCopy = 1 << 20; // Pinned memory is scarce.
  refuseInCapture("takes a tensor in CPU memory", "put every tensor on the NPU");
  const Card::Visit visit(card, stream);
  if (stream && bytes.size() <= LargestQueuedCopy)
    return submit(bytes, [&](const Parcel &parcel) {
      acl.queueCopy(onDevice, bytes.size(), parcel.room.data(), bytes.size(), Acl::HostToDevice, stream);
    });
  collect(/*waits=*/true);
  acl.copy(onDevice, bytes.size(), bytes.data(), bytes.size(), Acl::HostToDevice);
}

void BatchQueue::copyOut(std::span<std::byte> bytes, const std::byte *onDevice) {
  refuseInCapture("makes the host read device memory",
                  "the compiler's warnings name the lines; leave out any prints");
  const Card::Visit visit(card, stream);
  if (stream)
    drain();
  acl.copy(bytes.data(), bytes.size(), onDevice, bytes.size(), Acl::DeviceToHost);
}

void BatchQueue::copyWithin(std::byte *to, std::span<const std::byte> from) {
  const Card::Visit visit(card, stream);
  submit({}, [&](const Parcel &) {
    acl.queueCopy(to, from.size(), from.data(), from.size(), Acl::DeviceToDevice, stream);
  });
  if (!stream)
    drain();
}

void BatchQueue::enqueue(const std::function<void(void *)> &work) {
  refuseInCapture("has to agree with other ranks", "launch kernels with collectives outside the graph");
  const Card::Visit visit(card, stream);
  void *named = stream;
  if (!named && !acl.getDefaultStream.address)
    throw Error(ErrorCode::DeviceUnavailable, "with this CANN, a launch that uses HCCL needs a stream");
  if (!named)
    acl.getDefaultStream(&named);
  submit({}, [&](const Parcel &) { work(named); });
  if (!stream)
    drain();
}

void BatchQueue::synchronise() {
  refuseInCapture("has to agree with other ranks", "launch kernels with collectives outside the graph");
  const Card::Visit visit(card, stream);
  drain();
}

void BatchQueue::drain() {
  acl.waitForStream(stream);
  collect(/*waits=*/true);
}

void BatchQueue::collect(bool waits) {
  std::optional<Diagnostic> failure;
  for (; !queued.empty(); store.takeBack(queued, queued.begin())) {
    const Parcel &parcel = queued.front();
    int isComplete = 0;
    acl.queryEvent(parcel.event.get(), &isComplete);
    if (!isComplete && !waits)
      break;
    if (!isComplete)
      acl.waitForEvent(queued.back().event.get());
    if (!parcel.hasReports || failure)
      continue;
    try {
      table.checkReports(parcel.words());
      hasRun = true;
    } catch (const Error &error) {
      failure = parcel.launch == launch ? error.diagnostic()
                                        : withNote(error, "this failed in an earlier launch, on a stream");
    }
  }
  if (failure)
    throw Error(std::move(*failure));
}

void BatchQueue::wait() {
  ++launch;
  const Card::Visit visit(card);
  collect(/*waits=*/true);
  std::optional<Diagnostic> failure;
  for (const Parcel &parcel : captured) {
    if (!table.hasFailedCheck(parcel.words()))
      continue;
    try {
      table.checkReports(parcel.words());
    } catch (const Error &error) {
      if (!failure)
        failure = withNote(error, "this failed in the last replay of a graph");
    }
    table.clearReports(parcel.words());
  }
  if (failure)
    throw Error(std::move(*failure));
}

} // namespace ptoc::vendor
