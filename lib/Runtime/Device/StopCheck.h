#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace ptoc {

/// Lets the caller of a launch end it early, as Ctrl-C does from Python. Long loops of the control program
/// and of the devices look here, from any thread. Only the launching thread asks the caller, now and then.
class StopCheck {
public:
  /// Returns 0 for the launch to go on.
  using Question = int (*)(void *context);

  /// Call this on the launching thread.
  StopCheck(Question ask, void *context);

  /// Once true, it stays true. It takes a few nanoseconds.
  bool isRequested();
  /// Throws `Error` if `isRequested`.
  void throwIfRequested();

private:
  const Question ask;
  void *const context;
  const std::thread::id launchingThread = std::this_thread::get_id();
  int64_t lastAskedMilliseconds;
  std::atomic<bool> requested = false;
};

} // namespace ptoc
