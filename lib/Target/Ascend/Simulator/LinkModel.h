#pragma once

#include "Runtime/Device/Links.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::sim {

/// How long exchanges keep one card's links busy. It is not calibrated; docs/ranks.md gives its figures.
class LinkModel {
public:
  explicit LinkModel(const isa::Machine &machine) : machine(machine) {}

  /// When the ranks have agreed on an exchange.
  int64_t agreedAt(const Links::Traffic &traffic) const;
  /// Transfers take their turns on the links.
  Links::Interval carry(const Links::Traffic &traffic);
  void reset() { freeAt = busyCycles = bytesSent = exchanges = 0; }

  int64_t busyCycles = 0, bytesSent = 0, exchanges = 0; ///< Of those that involved another rank.

private:
  int64_t latency(const Links::Traffic &traffic) const;
  double microsecondsFor(int rank, std::span<const std::span<std::byte>> pieces) const;

  const isa::Machine &machine;
  int64_t freeAt = 0;
};

} // namespace ptoc::sim
