#include "Target/Ascend/Emulator/Signals.h"

namespace ptoc::emu {
namespace {

using isa::HalvesPerGroup;

enum Mode : uint8_t { AllOfOneKind = 0, BetweenHalves = 1, BetweenSides = 2 };

void push(std::deque<Knowledge> &queue, Knowledge news, int64_t id) {
  if (std::ssize(queue) == isa::MaxCrossCoreCount)
    throw Fault{"the cross-core flag " + std::to_string(id) + " may get more than " +
                std::to_string(isa::MaxCrossCoreCount) + " signals at once"};
  queue.push_back(std::move(news));
}

} // namespace

std::pair<Signals::Cores, Signals::Cores> Signals::partiesTo(int core, int64_t mode) const {
  const bool isCube = core < cubeCores;
  const int group = isCube ? core : (core - cubeCores) / HalvesPerGroup;
  const Cores cube{group, 1}, halves{cubeCores + group * HalvesPerGroup, HalvesPerGroup};
  const Cores kind = isCube ? Cores{0, cubeCores} : Cores{cubeCores, cubeCores * HalvesPerGroup};
  if (mode == AllOfOneKind)
    return {kind, kind};
  if (mode == BetweenSides)
    return isCube ? std::pair(cube, halves) : std::pair(halves, cube);
  if (mode == BetweenHalves && !isCube)
    return {halves, halves};
  throw Fault{"this core has no mode " + std::to_string(mode)};
}

void Signals::send(int core, int64_t mode, int64_t id, Knowledge news) {
  const auto [senders, receivers] = partiesTo(core, mode);
  push(sent[{core, mode, id}], std::move(news), id);
  for (int i = 0; i < senders.count; ++i)
    if (sent[{senders.first + i, mode, id}].empty())
      return;
  Knowledge all;
  for (int i = 0; i < senders.count; ++i) {
    std::deque<Knowledge> &queue = sent[{senders.first + i, mode, id}];
    merge(all, queue.front());
    queue.pop_front();
  }
  for (int i = 0; i < receivers.count; ++i)
    push(arrived[{receivers.first + i, id}], all, id);
}

std::optional<Knowledge> Signals::tryToReceive(int core, int64_t id) {
  std::deque<Knowledge> &queue = arrived[{core, id}];
  if (queue.empty())
    return std::nullopt;
  Knowledge news = std::move(queue.front());
  queue.pop_front();
  return news;
}

void Signals::requireNoneLeft(int core) const {
  for (const auto &[key, queue] : sent)
    if (std::get<0>(key) == core && !queue.empty())
      throw Fault{"no other core joins its signal on the cross-core flag " +
                  std::to_string(std::get<2>(key))};
  for (const auto &[key, queue] : arrived)
    if (key.first == core && !queue.empty())
      throw Fault{"it never waits for a signal on the cross-core flag " + std::to_string(key.second)};
}

} // namespace ptoc::emu
