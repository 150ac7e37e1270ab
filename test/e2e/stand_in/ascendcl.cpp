// Stands in for CANN's libascendcl and libruntime, and aborts when it is misused.
//
// - There are eight devices. Their memory faults if the host touches it, and so does another device's in a
// kernel.
// - A stream runs as late as it can: only when something waits for it, and then the others keep pace, so that
//   whatever may overlap does. Two kernels that are ready at once on one device count as a deadlock.
// - A queued copy takes only pinned memory, and reads it when it runs.
// - During a capture, nothing may wait, block, allocate device memory or ask after an event. A stream joins
// it by
//   waiting for one of its events, and may wait for no other.
//
// It logs each call to STAND_IN_LOG, and fails the call numbered STAND_IN_FAIL_AT with STAND_IN_STATUS.
// STAND_IN_DEVICE gives the thread a context of the application's own on that device, which it must have
// again at exit.
#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <utility>
#include <vector>

namespace {

constexpr uint64_t SyncAddress = 0xFF75;
constexpr int NoContext = 107002, NoSuchDevice = 107001, AlreadyInitialised = 100002;
constexpr int Devices = 8, Pinned = -1, Unknown = -2;
constexpr int HostToDevice = 1, DeviceToHost = 2, DeviceToDevice = 3;

struct Context {
  int device;
};

struct Stream;
struct Graph;
/// Complete once its stream has run so many steps.
struct Event {
  int device = 0;
  Stream *stream = nullptr;
  size_t steps = 0;
  Graph *graph = nullptr; ///< If it was recorded in a capture, whose steps it then counts.
};

struct Step {
  std::function<void()> run;
  bool isKernel = false;
  Event awaited = {};
};

struct Graph {
  Stream *origin = nullptr;
  std::map<Stream *, std::vector<Step>> steps;
};

struct Stream {
  const Context *context = nullptr;
  std::deque<Step> steps;
  size_t done = 0;
  Graph *capture = nullptr;

  Event end() {
    return {context->device, this, capture ? capture->steps[this].size() : done + steps.size(), capture};
  }
};

bool isComplete(const Event &event) { return !event.stream || event.stream->done >= event.steps; }

struct Allocation {
  size_t bytes;
  int place; ///< A device, or `Pinned`.
};

struct State {
  std::recursive_mutex mutex;
  int calls = 0;
  bool isInitialised = false;
  std::map<const char *, Allocation> allocations;
  std::list<Stream> streams;
  std::map<const Context *, Stream *> defaultStreams;
  std::list<Graph> graphs;
};
State &state = *new State; // A module may be released at exit.

int setting(const char *name, int otherwise) {
  const char *value = std::getenv(name);
  return value ? std::stoi(value) : otherwise;
}

Context defaultContexts[Devices] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}};
Context applicationContext = {setting("STAND_IN_DEVICE", -1)};
thread_local Context *context = applicationContext.device < 0 ? nullptr : &applicationContext;

__attribute__((destructor)) void checkContext() {
  assert(applicationContext.device < 0 || context == &applicationContext);
}

int record(const std::string &call) {
  const std::lock_guard lock(state.mutex);
  if (const char *path = std::getenv("STAND_IN_LOG"))
    std::ofstream(path, std::ios::app) << call << "\n";
  return state.calls++ == setting("STAND_IN_FAIL_AT", -1) ? setting("STAND_IN_STATUS", 507899) : 0;
}

/// Logs a call that needs a device, and carries it out unless it is to fail.
int perform(const std::string &call, const std::function<void()> &effect) {
  const std::lock_guard lock(state.mutex);
  assert(state.isInitialised && context);
  const int status = record(call);
  if (status == 0)
    effect();
  return status;
}

int performOutsideCapture(const std::string &call, const std::function<void()> &effect) {
  return perform(call, [&] {
    assert(std::none_of(state.streams.begin(), state.streams.end(),
                        [](const Stream &each) { return each.capture; }));
    effect();
  });
}

/// How many bytes of its allocation follow `start`, and where those are.
Allocation restOf(const void *start) {
  const auto *first = static_cast<const char *>(start);
  auto found = state.allocations.upper_bound(first);
  if (found == state.allocations.begin() || first >= (--found)->first + found->second.bytes)
    return {0, Unknown};
  return {found->second.bytes - (first - found->first), found->second.place};
}

int placeOf(const void *start, size_t bytes) {
  const Allocation rest = restOf(start);
  assert(bytes > 0 && (rest.place == Unknown || bytes <= rest.bytes));
  return rest.place;
}

void withMemoryOf(int device, const std::function<void()> &access) {
  const auto protect = [device](int rights) {
    for (auto [start, allocation] : state.allocations)
      if (allocation.place == device)
        mprotect(const_cast<char *>(start), allocation.bytes, rights);
  };
  protect(PROT_READ | PROT_WRITE);
  access();
  protect(PROT_NONE);
}

void *allocate(size_t bytes, int place) {
  assert(bytes > 0);
  void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  state.allocations[static_cast<char *>(start)] = {bytes, place};
  if (place != Pinned) {
    std::memset(start, 0xFF, bytes);
    mprotect(start, bytes, PROT_NONE);
  }
  return start;
}

/// It does not wait, so whatever is still queued for this memory faults.
int release(const char *call, void *start, int place) {
  const std::lock_guard lock(state.mutex);
  const Allocation allocation = state.allocations.at(static_cast<char *>(start));
  assert(allocation.place == place);
  mmap(start, allocation.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  state.allocations.erase(static_cast<char *>(start));
  return record(call);
}

Stream &newStream() { return state.streams.emplace_back(Stream{context, {}, 0, nullptr}); }

Stream &streamOf(void *handle) {
  if (!handle && !state.defaultStreams[context])
    state.defaultStreams[context] = &newStream();
  Stream &stream = handle ? *static_cast<Stream *>(handle) : *state.defaultStreams[context];
  assert(stream.context == context);
  return stream;
}

void enqueue(Stream &stream, Step step) {
  if (stream.capture)
    stream.capture->steps[&stream].push_back(std::move(step));
  else
    stream.steps.push_back(std::move(step));
}

bool isReady(const Stream &stream) {
  return !stream.steps.empty() && isComplete(stream.steps.front().awaited);
}

/// Kernels go last, so that those that nothing keeps apart are found ready together.
void runUntil(const Event &goal) {
  while (!isComplete(goal)) {
    std::vector<Stream *> ready;
    for (Stream &stream : state.streams)
      if (stream.context->device == goal.device && isReady(stream))
        ready.push_back(&stream);
    assert(!ready.empty() && "the streams wait for one another");
    const auto other = std::find_if(ready.rbegin(), ready.rend(),
                                    [](const Stream *each) { return !each->steps.front().isKernel; });
    assert((other != ready.rend() || ready.size() == 1) && "two dispatchers each hold some of the cores");
    Stream &next = other != ready.rend() ? **other : *ready.front();
    withMemoryOf(goal.device, next.steps.front().run);
    next.steps.pop_front();
    ++next.done;
  }
}

std::string describeCopy(const char *name, size_t bytes, int kind) {
  return name + std::string(kind == HostToDevice ? " in " : " out ") + std::to_string(bytes);
}

/// Gives the place of the host's side.
int checkCopy(const void *to, size_t room, const void *from, size_t bytes, int kind) {
  assert(bytes <= room && (kind == HostToDevice || kind == DeviceToHost));
  assert(placeOf(kind == HostToDevice ? to : from, bytes) == context->device);
  const int host = placeOf(kind == HostToDevice ? from : to, bytes);
  assert(host < 0);
  return host;
}

} // namespace

extern "C" {

int aclInit(const char *) {
  const int status = record("aclInit");
  return std::exchange(state.isInitialised, true) ? AlreadyInitialised : status;
}
int aclFinalize() { return record("aclFinalize"); }
const char *aclGetRecentErrMsg() { return "the stand-in was told to fail"; }

int aclrtSetDevice(int32_t device) {
  if (device >= Devices)
    return NoSuchDevice;
  context = &defaultContexts[device];
  return perform("aclrtSetDevice " + std::to_string(device), [] {});
}
int aclrtResetDevice(int32_t device) {
  assert(state.allocations.empty());
  return record("aclrtResetDevice " + std::to_string(device));
}
int aclrtCreateContext(void **result, int32_t device) {
  *result = context = new Context{device};
  return record("aclrtCreateContext");
}
int aclrtGetCurrentContext(void **result) {
  *result = context;
  return context ? 0 : NoContext;
}
int aclrtGetDevice(int32_t *device) {
  *device = context->device;
  return record("aclrtGetDevice");
}
int aclrtSetCurrentContext(void *chosen) {
  context = static_cast<Context *>(chosen);
  return record("aclrtSetCurrentContext");
}
int rtGetAiCoreCount(uint32_t *count) {
  return perform("rtGetAiCoreCount", [&] { *count = setting("STAND_IN_CORES", 20); });
}
int rtGetC2cCtrlAddr(uint64_t *address, uint32_t *) {
  return perform("rtGetC2cCtrlAddr", [&] { *address = SyncAddress + context->device; });
}

int aclrtMalloc(void **result, size_t bytes, int) {
  assert(context != &applicationContext);
  return performOutsideCapture("aclrtMalloc " + std::to_string(bytes),
                               [&] { *result = allocate(bytes, context->device); });
}
int aclrtMallocHost(void **result, size_t bytes) {
  return perform("aclrtMallocHost", [&] { *result = allocate(bytes, Pinned); });
}
int aclrtFree(void *start) { return release("aclrtFree", start, context->device); }
int aclrtFreeHost(void *start) { return release("aclrtFreeHost", start, Pinned); }

/// It keeps no order with any stream.
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int kind) {
  return performOutsideCapture(describeCopy("aclrtMemcpy", bytes, kind), [&] {
    checkCopy(to, room, from, bytes, kind);
    withMemoryOf(context->device, [&] { std::memcpy(to, from, bytes); });
  });
}
int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes, int kind, void *stream) {
  if (kind == DeviceToDevice)
    return perform("aclrtMemcpyAsync within", [&] {
      assert(bytes <= room && placeOf(to, bytes) == context->device &&
             placeOf(from, bytes) == context->device);
      enqueue(streamOf(stream), {[=] { std::memcpy(to, from, bytes); }});
    });
  return perform(describeCopy("aclrtMemcpyAsync", bytes, kind), [&] {
    const int host = checkCopy(to, room, from, bytes, kind);
    assert(host == Pinned);
    enqueue(streamOf(stream), {[=] { std::memcpy(to, from, bytes); }});
  });
}

int aclrtCreateStream(void **result) {
  return perform("aclrtCreateStream", [&] { *result = &newStream(); });
}
int aclrtCtxGetCurrentDefaultStream(void **result) {
  return perform("aclrtCtxGetCurrentDefaultStream", [&] { *result = &streamOf(nullptr); });
}
int aclrtSynchronizeStream(void *stream) {
  return performOutsideCapture("aclrtSynchronizeStream", [&] { runUntil(streamOf(stream).end()); });
}

int aclrtCreateEventExWithFlag(void **result, uint32_t) {
  return perform("aclrtCreateEventExWithFlag", [&] { *result = new Event{context->device}; });
}
int aclrtDestroyEvent(void *event) {
  delete static_cast<Event *>(event);
  return record("aclrtDestroyEvent");
}
int aclrtRecordEvent(void *event, void *stream) {
  return perform("aclrtRecordEvent", [&] {
    assert(static_cast<Event *>(event)->device == context->device);
    *static_cast<Event *>(event) = streamOf(stream).end();
  });
}
int aclrtStreamWaitEvent(void *stream, void *event) {
  return perform("aclrtStreamWaitEvent", [&] {
    const Event awaited = *static_cast<Event *>(event);
    Stream &waiting = streamOf(stream);
    assert(!awaited.graph || awaited.stream->capture == awaited.graph);
    assert(!waiting.capture || waiting.capture == awaited.graph);
    waiting.capture = awaited.graph;
    enqueue(waiting, {[] {}, false, awaited});
  });
}
int aclrtQueryEventStatus(void *event, int *status) {
  return performOutsideCapture("aclrtQueryEventStatus",
                               [&] { *status = isComplete(*static_cast<Event *>(event)); });
}
int aclrtSynchronizeEvent(void *event) {
  return performOutsideCapture("aclrtSynchronizeEvent", [&] { runUntil(*static_cast<Event *>(event)); });
}

int aclmdlRICaptureBegin(void *stream, int) {
  return perform("aclmdlRICaptureBegin", [&] {
    streamOf(stream).capture = &state.graphs.emplace_back(Graph{&streamOf(stream), {}});
  });
}
int aclmdlRICaptureEnd(void *stream, void **graph) {
  return perform("aclmdlRICaptureEnd", [&] {
    *graph = streamOf(stream).capture;
    for (Stream &each : state.streams)
      each.capture = each.capture == *graph ? nullptr : each.capture;
  });
}
int aclmdlRICaptureGetInfo(void *stream, int *status, void **graph) {
  return perform("aclmdlRICaptureGetInfo", [&] { *status = (*graph = streamOf(stream).capture) != nullptr; });
}
int aclmdlRIExecuteAsync(void *graph, void *stream) {
  return perform("aclmdlRIExecuteAsync", [&] {
    const Graph &captured = *static_cast<Graph *>(graph);
    std::map<Stream *, Event> starts; // On the streams that take the place of the captured ones.
    for (const auto &[source, steps] : captured.steps)
      starts[source] = (source == captured.origin ? streamOf(stream) : newStream()).end();
    for (const auto &[source, steps] : captured.steps)
      for (Step step : steps) {
        if (const Event start = step.awaited.graph ? starts[step.awaited.stream] : Event(); start.stream)
          step.awaited = {start.device, start.stream, start.steps + step.awaited.steps};
        enqueue(*starts[source].stream, step);
      }
  });
}

/// What `<<<...>>>` comes to. Like that, it returns no status.
void standInLaunch(int (*kernel)(int64_t *, uint32_t, uint64_t, void *), int64_t *table, uint32_t cores,
                   uint64_t syncAddress, void *stream) {
  perform("launch " + std::to_string(cores) + " on " + std::to_string(context->device), [&] {
    assert(placeOf(table, 1) == context->device && syncAddress == SyncAddress + context->device);
    enqueue(streamOf(stream), {[=] { kernel(table, cores, syncAddress, nullptr); }, true});
  });
}
/// For the simulated cores, which check the bounds of each access.
size_t standInBytesFrom(const void *start) { return restOf(start).bytes; }
// For the stand-in for HCCL.
bool standInIsOnDevice(const void *start, size_t bytes) { return placeOf(start, bytes) == context->device; }
int standInEnqueue(const char *call, void *stream, const std::function<void()> *step) {
  return performOutsideCapture(call, [&] { enqueue(streamOf(stream), {*step}); });
}
}
