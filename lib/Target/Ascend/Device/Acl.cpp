#include "Target/Ascend/Device/Acl.h"

#include "Support/Error.h"

#include <cstdlib>
#include <dlfcn.h>

namespace ptoc::vendor {
namespace {

constexpr int NoDeviceMemory = 207001;

void *load(const std::string &name) {
  const char *home = std::getenv("ASCEND_HOME_PATH");
  const std::string path = home && *home ? home + ("/lib64/" + name) : name;
  // Global, because the library that bisheng builds registers its kernel through these.
  if (void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL))
    return handle;
  throw Error({.code = ErrorCode::DeviceUnavailable,
               .message = "--device=npu needs CANN's " + name + ", which cannot be loaded: " + dlerror(),
               .fix = "install CANN and source its set_env.sh, or launch with --device=sim"});
}

} // namespace

Acl::Acl()
    : aclLibrary(load("libascendcl.so")), runtimeLibrary(load("libruntime.so")),
      recentError(reinterpret_cast<const char *(*)()>(lookUp("aclGetRecentErrMsg", true))),
      initialise(find<const char *>("aclInit")), setDevice(find<int32_t>("aclrtSetDevice")),
      resetDevice(find<int32_t>("aclrtResetDevice")), getDevice(find<int32_t *>("aclrtGetDevice")),
      getContext(find<void **>("aclrtGetCurrentContext")), setContext(find<void *>("aclrtSetCurrentContext")),
      countCubeCores(find<uint32_t *>("rtGetAiCoreCount")),
      getSyncAddress(find<uint64_t *, uint32_t *>("rtGetC2cCtrlAddr", /*isRequired=*/false)),
      allocate(find<void **, size_t, int>("aclrtMalloc")),
      allocatePinned(find<void **, size_t>("aclrtMallocHost")), free(find<void *>("aclrtFree")),
      freePinned(find<void *>("aclrtFreeHost")),
      copy(find<void *, size_t, const void *, size_t, int>("aclrtMemcpy")),
      queueCopy(find<void *, size_t, const void *, size_t, int, void *>("aclrtMemcpyAsync")),
      createEvent(find<void **, uint32_t>("aclrtCreateEventExWithFlag")),
      destroyEvent(find<void *>("aclrtDestroyEvent")), waitForEvent(find<void *>("aclrtSynchronizeEvent")),
      waitForStream(find<void *>("aclrtSynchronizeStream")),
      queryEvent(find<void *, int *>("aclrtQueryEventStatus")),
      recordEvent(find<void *, void *>("aclrtRecordEvent")),
      queueWait(find<void *, void *>("aclrtStreamWaitEvent")),
      getCapture(find<void *, int *, void **>("aclmdlRICaptureGetInfo", /*isRequired=*/false)),
      getDefaultStream(find<void **>("aclrtCtxGetCurrentDefaultStream", /*isRequired=*/false)) {}

void *Acl::lookUp(const char *name, bool isRequired) const {
  void *address = dlsym(std::string_view(name).starts_with("acl") ? aclLibrary : runtimeLibrary, name);
  if (address || !isRequired)
    return address;
  throw Error({.code = ErrorCode::DeviceUnavailable,
               .message = std::string("this CANN has no function ") + name,
               .fix = "install a CANN that PTO-ISA supports"});
}

void Acl::check(std::string_view function, int status) const {
  if (status == 0)
    return;
  Diagnostic failure{status == NoDeviceMemory ? ErrorCode::OutOfMemory : ErrorCode::DeviceUnavailable,
                     "on the NPU, " + std::string(function) + " failed with error " + std::to_string(status)};
  if (const char *message = recentError(); message && *message)
    failure.notes.push_back({{}, std::string("CANN says: ") + message});
  throw Error(std::move(failure));
}

} // namespace ptoc::vendor
