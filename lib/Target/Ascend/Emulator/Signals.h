#pragma once

#include "Target/Ascend/Emulator/Pipes.h"

#include <deque>

namespace ptoc::emu {

/// The flags between cores. Cube cores are numbered first; the vector cores follow, group by group.
class Signals {
public:
  explicit Signals(int cubeCores) : cubeCores(cubeCores) {}

  /// Once each sender of the mode has signalled, each of its receivers has one more. Throws `Fault`.
  void send(int core, int64_t mode, int64_t id, Knowledge news);
  std::optional<Knowledge> tryToReceive(int core, int64_t id);
  /// Throws `Fault` if a signal of this core is half way, or one for it was never taken.
  void requireNoneLeft(int core) const;

private:
  struct Cores {
    int first, count;
  };
  /// The senders, and the receivers.
  std::pair<Cores, Cores> partiesTo(int core, int64_t mode) const;

  int cubeCores;
  std::map<std::tuple<int, int64_t, int64_t>, std::deque<Knowledge>> sent; ///< By core, mode and id.
  std::map<std::pair<int, int64_t>, std::deque<Knowledge>> arrived;        ///< By core and id.
};

} // namespace ptoc::emu
