#include "Runtime/Schedule/Stitcher.h"
#include "Support/Elements.h"
#include "Support/SizeLimit.h"

#include <utility>

namespace ptoc::runtime {

Stitcher::Stitcher(Device &device) : device(device), workspace(device.memory()) {
  if (DeviceMemory *memory = device.memory())
    staging.emplace(*memory);
}

void Stitcher::beginLaunch(uint32_t bufferCount, const Arguments &arguments,
                           const LaunchSettings &launchSettings) {
  // The last launch may have ended in an error, at any point.
  settings = launchSettings;
  stats = {};
  batch.clear();
  instances = 0;
  callsBeforeInstance = 0;
  hasPendingChecks = hasQueuedChecks = hasReadScalars = false;
  workspace.reset(settings.workspace);
  retiring.clear();
  travelling.clear();
  kernelName = arguments.signature().name;
  exchanges.beginLaunch(arguments.communicator(), settings.device.recorder);
  allocations = 0;
  ranges.assign(bufferCount, {});
  buffers.assign(bufferCount, {});
  declarations.assign(bufferCount, nullptr);

  const std::vector<ParameterInfo> &parameters = arguments.signature().parameters;
  parameterCount = parameters.size();
  for (size_t i = 0; i < parameterCount; ++i)
    buffers[i] = {arguments.tensor(i).data, arguments.tensor(i).bytes, !parameters[i].isOutput()};
  device.beginLaunch(settings.device);
  if (staging)
    staging->copyIn(std::span(buffers).first(parameterCount), arguments);
}

LaunchStats Stitcher::endLaunch() {
  endBatch(BatchEnd::EndOfKernel);
  while (!exchanges.empty())
    finishOldestExchange();
  settleChecks();
  if (staging)
    staging->copyOut(std::span(buffers).first(parameterCount));
  exchanges.meetAtEnd(kernelName);
  stats.workspaceBytes = workspace.peakBytes();
  stats.device = device.stats();
  return stats;
}

void Stitcher::call(const control::Call &call, const int64_t *registers) {
  for (control::BufferId id : call.buffers)
    if (id >= parameterCount && ranges[id].bytes == 0)
      throw Error(ErrorCode::BadModule, "a block is called on a temporary that is not allocated");
  if (!exchanges.empty())
    for (const control::Footprint &footprint : call.footprints)
      awaitExchanges(buffers[footprint.buffer], footprint.isWrite);
  batch.add(call, registers, buffers);
  hasPendingChecks |= call.canFail;
  hasQueuedChecks |= call.canFail;
}

void Stitcher::exchange(const control::Exchange &exchange, const int64_t *registers) {
  constexpr size_t MostTravelling = 16;
  const Buffer &source = buffers[exchange.source], &target = buffers[exchange.target];
  endBatch(BatchEnd::Exchange);
  settleChecks();
  awaitExchanges(source, /*isWrite=*/false);
  awaitExchanges(target, /*isWrite=*/true);
  // Nothing else would end an exchange whose result this rank never reads.
  while (travelling.size() > MostTravelling)
    finishOldestExchange();
  std::vector<int64_t> arguments, counts;
  for (Reg reg : exchange.arguments)
    arguments.push_back(registers[reg]);
  for (int rank = 0; exchange.counts && rank < exchanges.rankCount(); ++rank)
    counts.push_back(loadAs<int64_t>(await(*exchange.counts, rank, sizeof(int64_t))));
  exchanges.start({&exchange.collective, arguments, std::span(source.data, source.bytes),
                   std::span(target.data, target.bytes), exchange.elementSize, registers[exchange.offset],
                   registers[exchange.step], registers[exchange.count], registers[exchange.stop],
                   registers[exchange.size], counts},
                  exchange.target);
}

void Stitcher::awaitExchanges(const Buffer &buffer, bool isWrite) {
  while (exchanges.blocks(buffer.data, isWrite))
    finishOldestExchange();
}

void Stitcher::finishOldestExchange() {
  endBatch(BatchEnd::Exchange);
  exchanges.finishOldest();
  std::erase_if(travelling, [this](const Workspace::Range &range) {
    const bool hasArrived = !exchanges.blocks(workspace.addressOf(range), /*isWrite=*/true);
    if (hasArrived)
      workspace.release(range);
    return hasArrived;
  });
}

void Stitcher::settleChecks() {
  if (std::exchange(hasQueuedChecks, false) && exchanges.rankCount() > 1 && device.memory())
    device.memory()->synchronise();
}

void Stitcher::allocate(control::BufferId id, int64_t bytes, const SourcePoint &where) {
  free(id);
  // A negative count is a product that wrapped around.
  if (bytes < 0 || bytes > machineBytes)
    throw Error({ErrorCode::OutOfMemory,
                 "a temporary needs " + (bytes < 0 ? "over 8 EiB" : formatBytes(bytes)) +
                     ", but this machine has " + formatBytes(machineBytes),
                 where});
  const int64_t padded = roundUp(std::max<int64_t>(bytes, 1), Workspace::Alignment);
  makeRoom(padded, where);
  ranges[id] = workspace.allocate(padded);
  declarations[id] = &where;
  buffers[id] = {.data = workspace.addressOf(ranges[id]), .bytes = bytes, .allocation = ++allocations};
  device.discard({buffers[id].data, static_cast<size_t>(bytes)});
}

void Stitcher::makeRoom(int64_t bytes, const SourcePoint &where) {
  const int64_t hardLimit = std::min(settings.maxWorkspaceBytes.value_or(machineBytes), machineBytes);
  const int64_t limit = std::min(settings.maxWorkspaceBytes.value_or(DefaultWorkspaceBytes), machineBytes);
  // A large size may come from a scalar that a pending check is about to refuse.
  const bool isSuspect = hasPendingChecks && hasReadScalars;
  if ((workspace.bytesInUse() + bytes > limit || !workspace.hasRoomFor(bytes)) &&
      (!retiring.empty() || isSuspect))
    endBatch(BatchEnd::WorkspaceLimit);
  while (!travelling.empty() && (workspace.bytesInUse() + bytes > limit || !workspace.hasRoomFor(bytes)))
    finishOldestExchange();
  if (settings.workspace && !workspace.hasRoomFor(bytes))
    throw Error({.code = ErrorCode::OutOfMemory,
                 .message = "the caller's workspace of " + formatBytes(settings.workspace->bytes) +
                            " has no room for this temporary of " + formatBytes(bytes),
                 .where = where,
                 .fix = "ask the kernel for the size of its workspace, with the same arguments and options"});
  const int64_t need = workspace.bytesInUse() + bytes;
  if (need <= hardLimit)
    return;
  const bool isUserLimit = hardLimit < machineBytes;
  throw Error(
      {.code = ErrorCode::OutOfMemory,
       .message = "the temporaries that are live here need " + formatBytes(need) + ", but " +
                  (isUserLimit ? "the workspace limit is " : "this machine has ") + formatBytes(hardLimit),
       .where = where,
       .fix = isUserLimit ? "raise --max-workspace-kb to at least " + std::to_string(ceilDiv(need, 1024)) +
                                "; later temporaries may need more"
                          : "work on a smaller part in each trip of a loop"});
}

void Stitcher::free(control::BufferId id) {
  if (ranges[id].bytes == 0)
    return;
  if (exchanges.blocks(buffers[id].data, /*isWrite=*/true))
    travelling.push_back(ranges[id]);
  else if (batch.uses(buffers[id]))
    retiring.push_back(ranges[id]);
  else
    workspace.release(ranges[id]);
  ranges[id] = {};
  buffers[id] = {};
}

const std::byte *Stitcher::await(control::BufferId id, int64_t element, int64_t elementSize) {
  Buffer &buffer = buffers[id];
  int64_t offset = 0;
  if (element < 0 || __builtin_mul_overflow(element, elementSize, &offset) ||
      offset > buffer.bytes - elementSize)
    throw Error(ErrorCode::BadModule, "a scalar is read from outside its buffer");
  awaitExchanges(buffer, /*isWrite=*/false);
  if (batch.mayWrite(buffer, offset, elementSize))
    endBatch(BatchEnd::ScalarRead);
  if (declarations[id] && device.isUnwritten(buffer.data, offset, elementSize))
    throw Error({ErrorCode::Hazard,
                 "the control program reads poison: bytes [" + std::to_string(offset) + ", " +
                     std::to_string(offset + elementSize) + ") of this temporary, which nothing has written",
                 *declarations[id]});
  noteRead(buffer);
  return staging ? staging->fetch(id, buffer, offset, elementSize) : buffer.data + offset;
}

const std::byte *Stitcher::peek(control::BufferId id, int64_t first, int64_t last, int64_t elementSize) {
  Buffer &buffer = buffers[id];
  if (first < 0 || last >= buffer.bytes / elementSize || (staging && !staging->isOnHost(id, buffer)))
    return nullptr;
  if (exchanges.blocks(buffer.data, /*isWrite=*/false) ||
      batch.mayWrite(buffer, first * elementSize, (last - first + 1) * elementSize))
    return nullptr;
  noteRead(buffer);
  return staging ? staging->fetch(id, buffer, 0, elementSize) : buffer.data;
}

void Stitcher::noteRead(Buffer &buffer) {
  hasReadScalars = true;
  if (batch.refreshCopy(buffer))
    device.noteRoundTrip();
}

void Stitcher::finishChecks() {
  if (hasPendingChecks)
    endBatch(BatchEnd::EndOfKernel);
}

void Stitcher::endInstance() {
  if (batch.size() == callsBeforeInstance)
    return;
  callsBeforeInstance = batch.size();
  if (++instances >= *settings.stitchMax)
    endBatch(BatchEnd::StitchMax);
}

void Stitcher::endBatch(BatchEnd why) {
  if (batch.empty())
    return;
  hasPendingChecks = false;
  const std::span<const Wave> waves = batch.waves();
  Recorder *recorder = settings.device.recorder;
  if (recorder)
    recorder->beginBatch(why);
  device.runBatch(waves);
  if (recorder)
    recorder->endBatch();
  stats.calls += batch.size();
  stats.waves += waves.size();
  ++stats.batches;
  batch.clear();
  instances = 0;
  callsBeforeInstance = 0;

  std::ranges::sort(retiring); // In this order, nearly every range joins the last.
  for (const Workspace::Range &range : retiring)
    workspace.release(range);
  retiring.clear();
}

} // namespace ptoc::runtime
