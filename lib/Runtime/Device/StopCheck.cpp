#include "Runtime/Device/StopCheck.h"

#include "Support/Error.h"

#include <ctime>

namespace ptoc {
namespace {

/// An answer from Python may have to wait 5 ms for the interpreter's lock.
constexpr int64_t MillisecondsBetweenQuestions = 100;

int64_t coarseMilliseconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

} // namespace

StopCheck::StopCheck(Question ask, void *context)
    : ask(ask), context(context), lastAskedMilliseconds(coarseMilliseconds()) {}

bool StopCheck::isRequested() {
  if (!requested && std::this_thread::get_id() == launchingThread &&
      coarseMilliseconds() - lastAskedMilliseconds >= MillisecondsBetweenQuestions) {
    requested = ask(context) != 0;
    lastAskedMilliseconds = coarseMilliseconds();
  }
  return requested;
}

void StopCheck::throwIfRequested() {
  if (isRequested())
    throw Error(ErrorCode::LimitExceeded, "the caller stopped the launch");
}

} // namespace ptoc
