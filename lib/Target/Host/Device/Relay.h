#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

namespace ptoc {
class StopCheck;
}

namespace ptoc::host {

/// Takes a team of threads through the waves of a batch, without putting them to sleep in between. A wave is
/// over when its shares are done, whoever ran them, so nobody waits for a thread that has not started.
class Relay {
public:
  /// The shares of all waves are numbered in order. Only member 0 runs a wave that is not shared.
  struct Wave {
    size_t begin, end;
    bool isShared;
  };

  /// Before the members start.
  void reset(size_t members);

  /// Each member calls this. `run` gets the number of a share. Member 0 returns when all are done, and looks
  /// at `stop`, which may be null, while it waits.
  void join(size_t self, std::span<const Wave> waves, StopCheck *stop, auto run) {
    for (const Wave &wave : waves) {
      if (!wave.isShared && self != 0)
        continue;
      await(wave.begin, stop);
      size_t count = 0;
      // Each starts on neighbouring shares, which keeps its caches warm, and then helps the others.
      for (size_t i = 0; i < cursors.size() && wave.isShared; ++i)
        for (size_t share = 0; take((self + i) % cursors.size(), wave, share); ++count)
          run(share);
      for (; !wave.isShared && wave.begin + count < wave.end; ++count)
        run(wave.begin + count);
      if (count > 0)
        finished.value.fetch_add(count, std::memory_order_release);
    }
    if (self == 0 && !waves.empty())
      await(waves.back().end, stop);
  }

private:
  struct alignas(128) Counter {
    std::atomic<size_t> value = 0;
  };

  void await(size_t shares, StopCheck *stop) const;
  bool take(size_t owner, const Wave &wave, size_t &share);

  Counter finished;
  std::vector<Counter>
      cursors; ///< For each member, past the last share that was taken from its part of a wave.
};

} // namespace ptoc::host
