#pragma once

#include "Target/Ascend/Emulator/Fault.h"

#include <map>
#include <tuple>
#include <vector>

namespace ptoc::emu {

/// For each pipe of one core, its last epoch that is known to be complete.
using Clock = std::array<int64_t, isa::PipeCount>;
/// A clock for each core.
using Knowledge = std::vector<Clock>;

void merge(Knowledge &into, const Knowledge &other);

/// What flags and barriers guarantee about the order of one core's intrinsics. A pipe's work is cut into
/// epochs, from 1, wherever something may wait for it: nothing can tell two intrinsics of one epoch apart.
class Pipes {
public:
  Pipes(int core, int cores);

  int64_t epochOf(isa::Pipe pipe) const { return epochs[static_cast<int>(pipe)]; }
  /// Whether the next work on `pipe` is sure to follow `earlier`.
  bool follows(isa::Pipe pipe, const AccessStamp &earlier) const {
    const Clock &clock = earlier.core == core ? known[static_cast<int>(pipe)] : others[earlier.core];
    return earlier.epoch <= clock[static_cast<int>(earlier.pipe)] ||
           (pipe == isa::Pipe::S && earlier.pipe == pipe && earlier.core == core);
  }

  // These throw `Fault`.
  void setFlag(isa::Pipe from, isa::Pipe to, int64_t id);
  void waitFlag(isa::Pipe from, isa::Pipe to, int64_t id);
  void requireNoFlagSet() const;

  void barrier(isa::Pipe pipe);
  /// What a signal from `pipe` tells another core.
  Knowledge tell(isa::Pipe pipe);
  /// All later work follows what a signal has told.
  void learn(const Knowledge &news);

private:
  using Flag = std::tuple<isa::Pipe, isa::Pipe, int64_t>;

  /// Ends the pipe's epoch, and gives what is complete once that is.
  Clock drain(isa::Pipe pipe);
  void hold(isa::Pipe pipe, const Clock &until);

  int core;
  Clock epochs;
  std::array<Clock, isa::PipeCount> known{}; ///< By each pipe, about this core.
  Knowledge others;
  std::map<Flag, Clock> flags; ///< Those that are set.
};

} // namespace ptoc::emu
