#include "Runtime/Device/ThreadTeam.h"

#include "Runtime/Device/StopCheck.h"

#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <sstream>
#include <tuple>
#include <unistd.h>

// From omp.h, which belongs to one compiler and is hidden from clang-tidy.
extern "C" int omp_get_max_threads();

namespace ptoc {
namespace {

using namespace std::chrono_literals;

/// Whether this process comes from a `fork` with no `exec` since. The kernel knows that even if the fork
/// came before this library was loaded.
bool wasForked() {
  constexpr unsigned ForkedWithoutExec = 0x40; // PF_FORKNOEXEC
  constexpr int FieldsBeforeFlags = 6;         // Counted from the end of the program's name.
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < FieldsBeforeFlags; ++i)
    fields >> skipped;
  unsigned flags = 0;
  return !(fields >> flags) || (flags & ForkedWithoutExec);
}

/// Members of a team finish close together, so this spins at first, and sleeps only when one takes long.
void watchUntil(StopCheck &stop, const std::atomic<size_t> &finished, size_t count) {
  const auto start = std::chrono::steady_clock::now();
  while (finished < count && !stop.isRequested()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited < 2ms)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 64, 10ms));
  }
}

/// The members are numbered from `first`.
void runWithOpenMp(size_t size, size_t first, const ThreadTeam::Work &work, StopCheck *stop) {
  std::atomic<size_t> finished = 0;
#pragma omp parallel num_threads(size)
  {
#pragma omp for schedule(static, 1) nowait
    for (size_t member = 0; member < size; ++member) {
      work(first + member);
      ++finished;
    }
#pragma omp master
    if (stop)
      watchUntil(*stop, finished, size);
  }
}

} // namespace

/// GCC's OpenMP keeps a pool of threads for each thread that has started a team. After a `fork`, the thread
/// that is left would wait for ever for its old pool, whichever library started it. A new thread has no
/// pool yet, so it starts the teams in that one's place.
class ThreadTeam::Deputy {
public:
  Deputy() = default;
  Deputy(const Deputy &) = delete;
  Deputy &operator=(const Deputy &) = delete;
  ~Deputy() {
    change([this] { isDismissed = true; });
    thread.join();
  }

  void run(size_t size, const Work &work, StopCheck *stop) {
    change([&] {
      job = &work;
      others = size - 1;
    });
    work(0);
    std::unique_lock lock(mutex);
    while (!changed.wait_for(lock, 10ms, [this] { return !job; }))
      if (stop)
        stop->isRequested();
  }

private:
  void change(auto edit) {
    const std::lock_guard lock(mutex);
    edit();
    changed.notify_all();
  }

  bool awaitJob() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return job || isDismissed; });
    return !isDismissed;
  }

  void serve() {
    while (awaitJob()) {
      runWithOpenMp(others, 1, *job, nullptr);
      change([this] { job = nullptr; });
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  const Work *job = nullptr;
  size_t others = 0;
  bool isDismissed = false;
  std::thread thread{[this] { serve(); }};
};

ThreadTeam::ThreadTeam() = default;

ThreadTeam::~ThreadTeam() {
  if (process != ::getpid())
    std::ignore = deputy.release(); // Its thread stayed in the parent, and cannot be joined.
}

unsigned ThreadTeam::defaultSize() { return omp_get_max_threads(); }

void ThreadTeam::adaptToProcess() {
  const pid_t current = ::getpid();
  if (current == process)
    return;
  std::ignore = deputy.release(); // As in the destructor.
  isForked = wasForked();
  process = current;
}

void ThreadTeam::run(size_t size, const Work &work, StopCheck *stop) {
  if (size == 1)
    return work(0);
  adaptToProcess();
  // The thread that a fork leaves has the number of the process. Those that started later are sound.
  if (!isForked || ::gettid() != process)
    return runWithOpenMp(size, 0, work, stop);
  if (!deputy)
    deputy = std::make_unique<Deputy>();
  deputy->run(size, work, stop);
}

} // namespace ptoc
