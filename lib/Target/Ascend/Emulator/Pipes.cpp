#include "Target/Ascend/Emulator/Pipes.h"

#include <algorithm>

namespace ptoc::emu {
namespace {

using isa::Pipe, isa::PipeCount;

void advance(Clock &clock, const Clock &other) {
  for (int pipe = 0; pipe < PipeCount; ++pipe)
    clock[pipe] = std::max(clock[pipe], other[pipe]);
}

std::string describe(Pipe from, Pipe to, int64_t id) {
  return "event " + std::to_string(id) + " from " + std::string(nameOf(from)) + " to " +
         std::string(nameOf(to));
}

} // namespace

void merge(Knowledge &into, const Knowledge &other) {
  into.resize(other.size());
  for (size_t core = 0; core < other.size(); ++core)
    advance(into[core], other[core]);
}

Pipes::Pipes(int core, int cores) : core(core), epochs(), others(cores) { epochs.fill(1); }

Clock Pipes::drain(Pipe pipe) {
  Clock clock{};
  for (int each = 0; each < PipeCount; ++each)
    if (pipe == Pipe::All || each == static_cast<int>(pipe)) {
      advance(clock, known[each]);
      clock[each] = epochs[each]++;
    }
  return clock;
}

void Pipes::hold(Pipe pipe, const Clock &until) {
  // Nothing is issued while the scalar unit waits.
  for (int each = 0; each < PipeCount; ++each)
    if (pipe == Pipe::All || pipe == Pipe::S || each == static_cast<int>(pipe))
      advance(known[each], until);
}

void Pipes::setFlag(Pipe from, Pipe to, int64_t id) {
  if (!flags.try_emplace({from, to, id}, drain(from)).second)
    throw Fault{describe(from, to, id) + " is set twice with no wait between"};
}

void Pipes::waitFlag(Pipe from, Pipe to, int64_t id) {
  const auto flag = flags.extract({from, to, id});
  if (flag.empty())
    throw Fault{"deadlock: " + describe(from, to, id) + " has not been set"};
  hold(to, flag.mapped());
}

void Pipes::requireNoFlagSet() const {
  if (!flags.empty())
    throw Fault{std::apply(describe, flags.begin()->first) + " is still set when the kernel ends"};
}

void Pipes::barrier(Pipe pipe) { hold(pipe, drain(pipe)); }

Knowledge Pipes::tell(Pipe pipe) {
  Knowledge news = others;
  advance(news[core], drain(pipe));
  return news;
}

void Pipes::learn(const Knowledge &news) {
  merge(others, news);
  hold(Pipe::All, news[core]);
}

} // namespace ptoc::emu
