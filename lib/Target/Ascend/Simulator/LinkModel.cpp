#include "Target/Ascend/Simulator/LinkModel.h"

#include "Target/Ascend/Simulator/Core.h"

#include <algorithm>
#include <cmath>

namespace ptoc::sim {
namespace {

using Pieces = std::span<const std::span<std::byte>>;

/// In a server, each pair of cards has a link of its own. Each card has one port to all other servers.
constexpr int CardsPerServer = 8;
/// In bytes for each microsecond, in each direction.
constexpr double LinkRate = 19'300, PortRate = 22'600;
/// In microseconds.
constexpr double LatencyInServer = 10, LatencyBetweenServers = 20;

double latencyAmong(size_t ranks) {
  return ranks == 1 ? 0 : ranks <= CardsPerServer ? LatencyInServer : LatencyBetweenServers;
}

double microsecondsFor(int rank, Pieces pieces) {
  size_t onOneLink = 0, onPort = 0;
  for (int peer = 0; peer < std::ssize(pieces); ++peer) {
    if (peer / CardsPerServer != rank / CardsPerServer)
      onPort += pieces[peer].size();
    else if (peer != rank)
      onOneLink = std::max(onOneLink, pieces[peer].size());
  }
  return std::max(static_cast<double>(onOneLink) / LinkRate, static_cast<double>(onPort) / PortRate);
}

} // namespace

void LinkModel::reset(Recorder *launchRecorder) {
  recorder = launchRecorder;
  freeAt = 0;
  totals = {};
}

void LinkModel::report(DeviceStats &stats) const {
  if (!stats.cycles || (totals.exchanges == 0 && totals.waited == 0))
    return;
  *stats.cycles += totals.waited;
  stats.microseconds = static_cast<double>(*stats.cycles) / machine.clockMHz;
  stats.counters.insert(stats.counters.end(), {{"exchanges", totals.exchanges},
                                               {"link_bytes_sent", totals.bytesSent},
                                               {"link_busy", totals.busy},
                                               {"link_wait_cycles", totals.waited}});
}

int64_t LinkModel::now() const {
  DeviceStats stats;
  timeline.report(stats);
  return stats.cycles.value_or(0) + totals.waited;
}

bool LinkModel::computes(uint32_t buffer) const { return !launch.isEstimate || launch.slice.buffers[buffer]; }

Links::Interval LinkModel::begin(const Traffic &traffic) {
  const int64_t latency = std::llround(machine.clockMHz * latencyAmong(traffic.sends.size()));
  const int64_t agreed = traffic.lastArrival + latency;
  waitUntil(agreed);

  const std::span<std::byte> own = traffic.sends[traffic.rank];
  // A rank's own piece is read and written in global memory.
  const double copying = own.data() == traffic.receives[traffic.rank].data()
                             ? 0
                             : 2 * static_cast<double>(own.size()) / machine.gmBytesPerCycle;
  const double travelling = machine.clockMHz * std::max(microsecondsFor(traffic.rank, traffic.sends),
                                                        microsecondsFor(traffic.rank, traffic.receives));
  const int64_t start = std::max(freeAt, agreed);
  freeAt = start + latency + std::llround(std::max(copying, travelling));

  ++totals.exchanges;
  totals.busy += freeAt - start;
  totals.bytesSent += bytesToOthers(traffic.rank, traffic.sends);
  return {start, freeAt};
}

void LinkModel::noteReceived(std::span<std::byte> bytes) {
  if (Temporary *temporary = launch.temporaries.find(bytes.data()); temporary && !bytes.empty())
    temporary->markWritten({0, std::ssize(bytes)});
}

void LinkModel::waitUntil(int64_t time) {
  const int64_t cycles = time - now();
  if (cycles <= 0)
    return;
  totals.waited += cycles;
  if (recorder)
    recorder->addModelledWait(cycles);
}

} // namespace ptoc::sim
