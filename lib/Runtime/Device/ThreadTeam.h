#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <sys/types.h>

namespace ptoc {

class StopCheck;

/// Runs work on several threads. They are OpenMP's, so that a program that also uses PyTorch or a BLAS has
/// one set of them. It works in the child of a `fork` too, where OpenMP alone would hang.
class ThreadTeam {
public:
  /// Must not throw. `member` counts from 0, which is the calling thread.
  using Work = std::function<void(size_t member)>;

  ThreadTeam();
  ThreadTeam(const ThreadTeam &) = delete;
  ThreadTeam &operator=(const ThreadTeam &) = delete;
  ~ThreadTeam();

  /// `OMP_NUM_THREADS`, or one for each core.
  static unsigned defaultSize();

  /// Runs `work` for each of `size` members, side by side, and returns when all have finished. Until then
  /// the calling thread keeps looking at `stop`, which may be null, so that the others learn of a request.
  void run(size_t size, const Work &work, StopCheck *stop);

private:
  class Deputy;

  void adaptToProcess();

  pid_t process = 0;
  bool isForked = false;
  std::unique_ptr<Deputy> deputy;
};

} // namespace ptoc
