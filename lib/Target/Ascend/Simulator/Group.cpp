#include "Target/Ascend/Simulator/Group.h"

#include "Target/Ascend/Simulator/Fault.h"

#include <algorithm>

namespace ptoc::sim {

using namespace isa;

void Group::signal(int member, const Operation &flag, const Clock &done, int64_t time) {
  Signal signal{flag.instr, known[member], time + machine.gmLatency};
  signal.knowledge[member] = done;
  for (int receiver = 0; receiver < Members; ++receiver) {
    if (!areOpposite(member, receiver))
      continue;
    Counter &counter = pending[flag.scalars[0]][member][receiver];
    if (std::ssize(counter) == MaxCrossCoreCount)
      throw Fault{flag.instr, "cross-core flag " + std::to_string(flag.scalars[0]) + " may count beyond " +
                                  std::to_string(MaxCrossCoreCount)};
    counter.push_back(signal);
  }
}

std::optional<int64_t> Group::tryToWait(int member, const Operation &flag) {
  auto &counters = pending[flag.scalars[0]];
  for (int sender = 0; sender < Members; ++sender)
    if (areOpposite(sender, member) && counters[sender][member].empty())
      return std::nullopt;
  int64_t arrival = 0;
  for (int sender = 0; sender < Members; ++sender) {
    if (!areOpposite(sender, member))
      continue;
    const Signal &signal = counters[sender][member].front();
    arrival = std::max(arrival, signal.arrival);
    for (int other = 0; other < Members; ++other)
      for (int pipe = 0; pipe < PipeCount; ++pipe)
        known[member][other][pipe] = std::max(known[member][other][pipe], signal.knowledge[other][pipe]);
    counters[sender][member].pop_front();
  }
  return arrival;
}

void Group::requireOrdered(int member, const Operation &access, const std::byte *buffer) const {
  for (int other = 0; other < Members; ++other)
    if (other != member)
      detectors[other]->observeFromAnotherCore(access, known[member][other], buffer);
}

const Instr *Group::findLeftover(int member) const {
  for (const auto &counters : pending)
    for (const Counter &counter : counters[member])
      if (!counter.empty())
        return counter.front().instr;
  return nullptr;
}

} // namespace ptoc::sim
