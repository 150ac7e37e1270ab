#pragma once

#include <functional>
#include <ucontext.h>

namespace ptoc::emu {

/// A function with a stack of its own, which runs only while it is resumed. Cores take turns this way, so a
/// run repeats exactly. If it is dropped half way, nothing on its stack is destroyed.
class Fiber {
public:
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber &) = delete;
  Fiber &operator=(const Fiber &) = delete;
  ~Fiber();

  /// The next `resume` starts the body afresh.
  void rewind();
  /// Returns when the body ends or suspends itself.
  void resume();
  void suspend();
  bool isFinished() const { return finished; }

private:
  static void start(unsigned high, unsigned low);

  std::function<void()> body;
  void *stack;
  ucontext_t own{}, resumer{};
  bool finished = true;
};

} // namespace ptoc::emu
