#include "Runtime/Schedule/Exchanges.h"

#include "Runtime/Device/Recorder.h"
#include "Runtime/Ranks/Portions.h"

#include <algorithm>
#include <utility>

namespace ptoc::runtime {
namespace {

int64_t wallNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// While it lives, the wall time is put down to the other ranks.
class Waiting {
public:
  explicit Waiting(Recorder *recorder) : recorder(recorder) {
    if (recorder)
      recorder->beginWait();
  }
  Waiting(const Waiting &) = delete;
  Waiting &operator=(const Waiting &) = delete;
  ~Waiting() {
    if (recorder)
      recorder->endWait();
  }

private:
  Recorder *recorder;
};

} // namespace

void Exchanges::beginLaunch(ranks::Communicator *communicator, Recorder *launchRecorder) {
  ranks = communicator ? communicator : &alone;
  recorder = launchRecorder;
}

void Exchanges::start(const ExchangeCall &call, uint32_t target) {
  const Waiting waiting(recorder);
  ranks::portionsOf(call, rankCount()); // For its checks, before anything is copied.
  DeviceMemory *memory = device.memory();
  if (memory && (rankCount() == 1 || (ranks->cards && !device.isIdle())))
    return startOnCard(call, *memory);

  std::list<Flight> started(1);
  Flight &flight = started.front() = {call.collective,
                                      {call.arguments.begin(), call.arguments.end()},
                                      call.source.data(),
                                      call.target.first(call.size * call.elementSize)};
  if (!memory) {
    startInHostMemory(call, flight, !device.links() || device.links()->computes(target));
  } else if (!device.isIdle()) {
    ExchangeCall staged = call;
    flight.sentFromHost.resize(call.stop * call.elementSize);
    flight.receivedOnHost.resize(flight.received.size());
    staged.source = flight.sentFromHost;
    staged.target = flight.receivedOnHost;
    if (!staged.source.empty())
      memory->copyOut(staged.source, call.source.data());
    startInHostMemory(staged, flight, /*movesData=*/true);
  }
  flights.splice(flights.end(), started);
}

/// The launch's stream keeps it in order with the batches, so there is nothing to wait for.
void Exchanges::startOnCard(const ExchangeCall &call, DeviceMemory &memory) {
  if (rankCount() == 1) {
    const ranks::Route route = ranks->agree(call).route;
    if (!route.sends[0].empty() && route.sends[0].data() != route.receives[0].data())
      memory.copyWithin(route.receives[0].data(), route.sends[0]);
    return;
  }
  memory.enqueue([&](void *stream) {
    ranks::Route route = ranks->agree(call).route;
    if (const int own = ranks->rank(); route.sends[own].data() == route.receives[own].data())
      route.sends[own] = route.receives[own] = {};
    try {
      ranks->cards->enqueue(call.source.data(), call.target.data(), route, stream);
    } catch (const Error &error) {
      ranks->giveUp({error.diagnostic().code,
                     "on rank " + std::to_string(ranks->rank()) + ": " + error.diagnostic().message,
                     call.collective->where, call.collective->notes});
    }
  });
}

void Exchanges::startInHostMemory(const ExchangeCall &call, Flight &flight, bool movesData) {
  Links *links = device.links();
  auto [route, lastArrival] = ranks->agree(call, links ? links->now() : 0);
  flight.bytesSent = bytesToOthers(ranks->rank(), route.sends);
  flight.time = links ? links->begin({ranks->rank(), route.sends, route.receives, lastArrival})
                      : Links::Interval{wallNanoseconds(), 0};
  if (movesData)
    flight.transfer = ranks->start(std::move(route));
}

bool Exchanges::blocks(const std::byte *buffer, bool isWrite) const {
  return std::ranges::any_of(flights, [&](const Flight &flight) {
    return flight.received.data() == buffer || (isWrite && flight.source == buffer);
  });
}

void Exchanges::finishOldest() {
  const Waiting waiting(recorder);
  std::list<Flight> oldest;
  oldest.splice(oldest.end(), flights, flights.begin());
  Flight &flight = oldest.front();
  if (flight.transfer)
    ranks->await(*flight.transfer, *flight.collective, flight.arguments);
  if (!flight.receivedOnHost.empty())
    device.memory()->copyIn(flight.received.data(), flight.receivedOnHost);
  if (Links *links = device.links()) {
    links->waitUntil(flight.time.stop);
    links->noteReceived(flight.received);
  } else {
    flight.time.stop = wallNanoseconds();
  }
  if (recorder)
    recorder->addTransfer(*flight.collective, flight.bytesSent, flight.time.start, flight.time.stop);
}

void Exchanges::meetAtEnd(std::string_view kernel) {
  if (rankCount() == 1 || device.isIdle())
    return;
  const Waiting waiting(recorder);
  Links *links = device.links();
  const int64_t latest = ranks->meet(ranks::endOfKernel(kernel), links ? links->now() : 0);
  if (links)
    links->waitUntil(latest);
}

void Exchanges::abandon() noexcept {
  try {
    for (Flight &flight : flights)
      if (flight.transfer && !ranks->isBroken())
        ranks->await(*flight.transfer, *flight.collective, flight.arguments);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the communicator remembers it.
  }
  flights.clear();
}

} // namespace ptoc::runtime
