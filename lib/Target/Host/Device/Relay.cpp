#include "Target/Host/Device/Relay.h"

#include "Runtime/Device/StopCheck.h"

#include <algorithm>
#include <chrono>

namespace ptoc::host {
namespace {

using namespace std::chrono_literals;

/// Most waits are shorter than a system call.
constexpr auto LongestSpin = 20us;
constexpr auto LongestYielding = 2ms;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

} // namespace

void Relay::reset(size_t members) {
  if (cursors.size() != members)
    cursors = std::vector<Counter>(members);
  for (Counter &cursor : cursors)
    cursor.value.store(0, std::memory_order_relaxed);
  finished.value.store(0, std::memory_order_relaxed);
}

void Relay::await(size_t shares, StopCheck *stop) const {
  constexpr int SpinsBetweenClocks = 32;
  std::chrono::steady_clock::time_point start;
  for (bool isFirst = true;; isFirst = false) {
    for (int i = 0; i < SpinsBetweenClocks; ++i, relax())
      if (finished.value.load(std::memory_order_acquire) >= shares)
        return;
    const auto now = std::chrono::steady_clock::now();
    start = isFirst ? now : start;
    if (stop)
      stop->isRequested(); // So that those who are still working learn of a request.
    if (now - start > LongestYielding)
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>((now - start) / 64, 10ms));
    else if (now - start > LongestSpin)
      std::this_thread::yield();
  }
}

bool Relay::take(size_t owner, const Wave &wave, size_t &share) {
  const size_t count = wave.end - wave.begin, members = cursors.size();
  const size_t begin = wave.begin + (count * owner + members - 1) / members,
               end = wave.begin + (count * (owner + 1) + members - 1) / members;
  std::atomic<size_t> &cursor = cursors[owner].value;
  for (size_t seen = cursor.load(std::memory_order_relaxed); (share = std::max(seen, begin)) < end;)
    if (cursor.compare_exchange_weak(seen, share + 1, std::memory_order_relaxed))
      return true;
  return false;
}

} // namespace ptoc::host
