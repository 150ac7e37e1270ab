#include "Target/Ascend/Simulator/LinkModel.h"

#include <algorithm>
#include <cmath>

namespace ptoc::sim {
namespace {

/// In a server, each pair of cards has a link of its own. Each card has one port to all other servers.
constexpr int CardsPerServer = 8;
/// In bytes for each microsecond, in each direction.
constexpr double LinkRate = 19'300, PortRate = 22'600;
/// In microseconds.
constexpr double LatencyInServer = 10, LatencyBetweenServers = 20;

} // namespace

int64_t LinkModel::latency(const Links::Traffic &traffic) const {
  const size_t ranks = traffic.sends.size();
  return std::llround(machine.clockMHz * (ranks == 1                ? 0
                                          : ranks <= CardsPerServer ? LatencyInServer
                                                                    : LatencyBetweenServers));
}

int64_t LinkModel::agreedAt(const Links::Traffic &traffic) const { return traffic.lastArrival + latency(traffic); }

double LinkModel::microsecondsFor(int rank, std::span<const std::span<std::byte>> pieces) const {
  size_t onOneLink = 0, onPort = 0;
  for (int peer = 0; peer < std::ssize(pieces); ++peer) {
    if (peer / CardsPerServer != rank / CardsPerServer)
      onPort += pieces[peer].size();
    else if (peer != rank)
      onOneLink = std::max(onOneLink, pieces[peer].size());
  }
  return std::max(static_cast<double>(onOneLink) / LinkRate, static_cast<double>(onPort) / PortRate);
}

Links::Interval LinkModel::carry(const Links::Traffic &traffic) {
  const std::span<std::byte> own = traffic.sends[traffic.rank];
  // A rank's own piece is read and written in global memory.
  const double copying = own.data() == traffic.receives[traffic.rank].data()
                             ? 0
                             : 2 * static_cast<double>(own.size()) / machine.gmBytesPerCycle;
  const double travelling = machine.clockMHz * std::max(microsecondsFor(traffic.rank, traffic.sends),
                                                        microsecondsFor(traffic.rank, traffic.receives));
  const int64_t start = std::max(freeAt, agreedAt(traffic));
  freeAt = start + latency(traffic) + std::llround(std::max(copying, travelling));
  if (traffic.sends.size() > 1) {
    ++exchanges;
    busyCycles += freeAt - start;
    bytesSent -= std::ssize(own);
    for (const std::span<std::byte> piece : traffic.sends)
      bytesSent += std::ssize(piece);
  }
  return {start, freeAt};
}

} // namespace ptoc::sim
