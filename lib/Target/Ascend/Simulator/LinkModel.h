#pragma once

#include "Runtime/Device/Links.h"
#include "Target/Ascend/Simulator/Timeline.h"

namespace ptoc::sim {

struct Launch;

/// How long exchanges keep one card's links busy, and the card waiting. It is not calibrated; docs/ranks.md
/// gives its figures.
class LinkModel final : public Links {
public:
  LinkModel(const isa::Machine &machine, const Timeline &timeline, Launch &launch)
      : machine(machine), timeline(timeline), launch(launch) {}

  void reset(Recorder *launchRecorder);
  /// Adds to what the timeline has reported.
  void report(DeviceStats &stats) const;

  int64_t now() const override;
  bool computes(uint32_t buffer) const override;
  Interval begin(const Traffic &traffic) override;
  void noteReceived(std::span<std::byte> bytes) override;
  void waitUntil(int64_t time) override;

private:
  struct Totals {
    int64_t waited = 0, busy = 0, bytesSent = 0, exchanges = 0;
  };

  const isa::Machine &machine;
  const Timeline &timeline;
  Launch &launch;
  Recorder *recorder = nullptr;
  int64_t freeAt = 0; ///< Transfers take their turns on the links.
  Totals totals;
};

} // namespace ptoc::sim
