#pragma once

#include <atomic>
#include <csignal>
#include <string>

namespace ptoc {

/// From now on, an interrupt (SIGINT, SIGTERM, SIGHUP or SIGPIPE) calls `removeTemporaries` before it ends
/// the process. One that is ignored stays ignored. Only a program's `main` may call this, never the runtime.
void removeTemporariesOnInterrupt();

/// Removes every `TemporaryPath` that exists. Safe in a signal handler.
void removeTemporaries();

/// A file or folder that is removed with this object, or by an interrupt. It need not exist yet, or any more.
class TemporaryPath {
public:
  explicit TemporaryPath(std::string path);
  TemporaryPath(const TemporaryPath &) = delete;
  TemporaryPath &operator=(const TemporaryPath &) = delete;
  ~TemporaryPath();

  const std::string &str() const { return path; }

private:
  std::string path;
  std::atomic<const char *> &slot;
};

/// Holds back interrupts while it exists, around a short step that must not be left half done. If another
/// thread is already ending the process, the step never starts.
class HeldInterrupts {
public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts &) = delete;
  HeldInterrupts &operator=(const HeldInterrupts &) = delete;
  ~HeldInterrupts();

private:
  sigset_t previous;
};

} // namespace ptoc
