// Stands in for CANN's libascendcl and libruntime. It logs each call to STAND_IN_LOG, fails the call numbered
// STAND_IN_FAIL_AT with STAND_IN_STATUS, and aborts when it is misused. Device memory faults if the host
// touches it, and a kernel runs only once its stream is synchronised. STAND_IN_DEVICE gives the thread a
// context of the application's own on that device, which it must have again at exit.
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <sys/mman.h>
#include <utility>

namespace {

constexpr uint64_t SyncAddress = 0xFF75;
constexpr int NoContext = 107002;

struct State {
  int calls = 0;
  bool isInitialised = false;
  std::map<const char *, size_t> allocations;
  std::function<void()> queued;
};
State &state = *new State; // A module may be released at exit.

int setting(const char *name, int otherwise) {
  const char *value = std::getenv(name);
  return value ? std::stoi(value) : otherwise;
}

int32_t defaultContexts[8] = {0, 1, 2, 3, 4, 5, 6, 7}; // Each holds its device.
int32_t applicationContext = setting("STAND_IN_DEVICE", -1);
thread_local int32_t *context = applicationContext < 0 ? nullptr : &applicationContext;

__attribute__((destructor)) void checkContext() {
  assert(applicationContext < 0 || context == &applicationContext);
}

int record(const std::string &call) {
  std::ofstream(std::getenv("STAND_IN_LOG"), std::ios::app) << call << "\n";
  return state.calls++ == setting("STAND_IN_FAIL_AT", -1) ? setting("STAND_IN_STATUS", 507899) : 0;
}

/// Logs a call that needs a device, and carries it out unless it is to fail.
int perform(const std::string &call, const std::function<void()> &effect) {
  assert(state.isInitialised && context && context != &applicationContext);
  const int status = record(call);
  if (status == 0)
    effect();
  return status;
}

bool isOnDevice(const void *start, size_t bytes) {
  const auto *first = static_cast<const char *>(start);
  auto allocation = state.allocations.upper_bound(first);
  return allocation != state.allocations.begin() &&
         first + bytes <= (--allocation)->first + allocation->second;
}

void withMemory(const std::function<void()> &access) {
  const auto protect = [](int rights) {
    for (auto [start, bytes] : state.allocations)
      mprotect(const_cast<char *>(start), bytes, rights);
  };
  protect(PROT_READ | PROT_WRITE);
  access();
  protect(PROT_NONE);
}

} // namespace

extern "C" {

int aclInit(const char *) {
  state.isInitialised = true;
  return record("aclInit");
}
int aclFinalize() { return record("aclFinalize"); }
const char *aclGetRecentErrMsg() { return "the stand-in was told to fail"; }

int aclrtSetDevice(int32_t device) {
  context = &defaultContexts[device];
  return perform("aclrtSetDevice " + std::to_string(device), [] {});
}
int aclrtResetDevice(int32_t device) {
  assert(state.allocations.empty());
  return record("aclrtResetDevice " + std::to_string(device));
}
int aclrtGetCurrentContext(void **result) {
  *result = context;
  return context ? 0 : NoContext;
}
int aclrtGetDevice(int32_t *device) {
  *device = *context;
  return record("aclrtGetDevice");
}
int aclrtSetCurrentContext(void *chosen) {
  context = static_cast<int32_t *>(chosen);
  return record("aclrtSetCurrentContext");
}
int rtGetAiCoreCount(uint32_t *count) {
  return perform("rtGetAiCoreCount", [&] { *count = setting("STAND_IN_CORES", 20); });
}
int rtGetC2cCtrlAddr(uint64_t *address, uint32_t *) {
  return perform("rtGetC2cCtrlAddr", [&] { *address = SyncAddress; });
}

int aclrtMalloc(void **result, size_t bytes, int) {
  assert(bytes > 0);
  return perform("aclrtMalloc " + std::to_string(bytes), [&] {
    *result = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    state.allocations[static_cast<char *>(*result)] = bytes;
    withMemory([&] { std::memset(*result, 0xFF, bytes); });
  });
}
int aclrtFree(void *start) {
  assert(context && context != &applicationContext);
  munmap(start, state.allocations.at(static_cast<char *>(start)));
  state.allocations.erase(static_cast<char *>(start));
  return record("aclrtFree");
}
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int kind) {
  assert(bytes > 0 && bytes <= room && (kind == 1 || kind == 2));
  assert(isOnDevice(to, bytes) == (kind == 1) && isOnDevice(from, bytes) == (kind == 2));
  return perform((kind == 1 ? "aclrtMemcpy in " : "aclrtMemcpy out ") + std::to_string(bytes),
                 [&] { withMemory([&] { std::memcpy(to, from, bytes); }); });
}

/// What `<<<...>>>` comes to. Like that, it returns no status.
void standInLaunch(int (*kernel)(int64_t *, uint32_t, uint64_t, void *), int64_t *table, uint32_t cores,
                   uint64_t syncAddress) {
  assert(isOnDevice(table, 1) && syncAddress == SyncAddress);
  perform("launch " + std::to_string(cores),
          [&] { state.queued = [=] { kernel(table, cores, syncAddress, nullptr); }; });
}
int aclrtSynchronizeStream(void *) {
  return perform("aclrtSynchronizeStream", [] {
    if (state.queued)
      withMemory(std::exchange(state.queued, nullptr));
  });
}
}
