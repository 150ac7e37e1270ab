#include "Support/Interrupts.h"

#include <dirent.h>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

namespace ptoc {
namespace {

constexpr int Interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

struct Slot {
  std::atomic<const char *> path;
  Slot *next;
};

/// A signal handler can reach only globals, and take no lock. Slots are reused, never freed.
std::atomic<Slot *> slots;

/// How many `HeldInterrupts` exist, in all threads, or `Ending` once an interrupt is ending the process.
std::atomic<int> holds;
constexpr int Ending = -1;
/// The interrupt that the last of those is to send again.
std::atomic<int> postponed;

std::atomic<const char *> &claimSlot(const char *path) {
  for (Slot *slot = slots; slot; slot = slot->next)
    if (const char *vacant = nullptr; slot->path.compare_exchange_strong(vacant, path))
      return slot->path;
  Slot *slot = new Slot{path, slots};
  while (!slots.compare_exchange_weak(slot->next, slot)) {
  }
  return slot->path;
}

sigset_t interruptSet() {
  sigset_t set;
  sigemptyset(&set);
  for (int number : Interrupts)
    sigaddset(&set, number);
  return set;
}

/// Like `remove_all`, which allocates and so cannot run in a signal handler.
void removeTree(int parent, const char *name) {
  // A compiler that ptoc started may still be adding files.
  constexpr int Attempts = 3;
  if (::unlinkat(parent, name, 0) == 0)
    return;
  for (int attempt = 0; attempt < Attempts; ++attempt) {
    const int folder = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
      return;
    alignas(dirent64) char entries[2 * sizeof(dirent64)];
    for (ssize_t bytes = 0; (bytes = ::getdents64(folder, entries, sizeof entries)) > 0;) {
      for (ssize_t offset = 0; offset < bytes;) {
        const auto *entry = reinterpret_cast<const dirent64 *>(entries + offset);
        if (const std::string_view child = entry->d_name; child != "." && child != "..")
          removeTree(folder, entry->d_name);
        offset += entry->d_reclen;
      }
    }
    ::close(folder);
    ::unlinkat(parent, name, AT_REMOVEDIR);
  }
}

} // namespace

void removeTemporaries() {
  for (const Slot *slot = slots; slot; slot = slot->next)
    if (const char *path = slot->path)
      removeTree(AT_FDCWD, path);
}

void removeTemporariesOnInterrupt() {
  struct sigaction action = {}, previous = {};
  action.sa_handler = [](int number) {
    // It cannot wait for the other threads: they may need a lock that the interrupted code has.
    postponed = number;
    if (int none = 0; !holds.compare_exchange_strong(none, Ending))
      return;
    removeTemporaries();
    std::signal(number, SIG_DFL);
    const sigset_t all = interruptSet();
    ::pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
    std::raise(number);
    ::_exit(128 + number); // The first process of a container survives that.
  };
  action.sa_mask = interruptSet();
  action.sa_flags = SA_RESTART;
  for (int number : Interrupts)
    if (::sigaction(number, nullptr, &previous) == 0 && previous.sa_handler != SIG_IGN)
      ::sigaction(number, &action, nullptr);
}

TemporaryPath::TemporaryPath(std::string name) : path(std::move(name)), slot(claimSlot(path.c_str())) {}

TemporaryPath::~TemporaryPath() {
  removeTree(AT_FDCWD, path.c_str());
  const HeldInterrupts whileNoHandlerReadsIt;
  slot = nullptr;
}

HeldInterrupts::HeldInterrupts() {
  const sigset_t held = interruptSet();
  ::pthread_sigmask(SIG_BLOCK, &held, &previous);
  for (int count = holds; count == Ending || !holds.compare_exchange_weak(count, count + 1);)
    if (count == Ending)
      ::pause();
}

HeldInterrupts::~HeldInterrupts() {
  if (--holds == 0 && postponed)
    ::kill(::getpid(), postponed);
  ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

} // namespace ptoc
