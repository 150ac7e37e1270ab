#include "Target/Ascend/Device/Acl.h"

#include "Support/Error.h"

#include <cstdlib>
#include <dlfcn.h>

namespace ptoc::vendor {
namespace {

constexpr int32_t FirstDevice = 0;
constexpr int HugePagesFirst = 0;
constexpr int HostToDevice = 1, DeviceToHost = 2;
constexpr int AlreadyInitialised = 100002, NoDeviceMemory = 207001;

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

Acl::Libraries::Libraries() : acl(load("libascendcl.so")), runtime(load("libruntime.so")) {}

template <typename Signature>
Acl::Function<Signature> Acl::Libraries::find(const char *name) const {
  const bool isAcl = std::string_view(name).starts_with("acl");
  if (void *address = dlsym(isAcl ? acl : runtime, name))
    return {name, reinterpret_cast<Signature *>(address)};
  throw Error({.code = ErrorCode::DeviceUnavailable,
               .message = std::string("this CANN has no function ") + name,
               .fix = "install a CANN that PTO-ISA supports"});
}

template <typename Signature, typename... Arguments>
void Acl::call(Function<Signature> function, Arguments... arguments) const {
  check(function.name, function.address(arguments...));
}

void Acl::check(std::string_view function, int status) const {
  if (status == 0)
    return;
  Diagnostic failure{status == NoDeviceMemory ? ErrorCode::OutOfMemory : ErrorCode::DeviceUnavailable,
                     "on the NPU, " + std::string(function) + " failed with error " + std::to_string(status)};
  if (const char *message = recentError.address(); message && *message)
    failure.notes.push_back({{}, std::string("CANN says: ") + message});
  throw Error(std::move(failure));
}

Acl::Acl()
    : recentError(libraries.find<const char *()>("aclGetRecentErrMsg")),
      getContext(libraries.find<int(void **)>("aclrtGetCurrentContext")),
      setContext(libraries.find<int(void *)>("aclrtSetCurrentContext")),
      freeMemory(libraries.find<int(void *)>("aclrtFree")),
      synchroniseStream(libraries.find<int(void *)>("aclrtSynchronizeStream")),
      allocateMemory(libraries.find<int(void **, size_t, int)>("aclrtMalloc")),
      copyMemory(libraries.find<int(void *, size_t, const void *, size_t, int)>("aclrtMemcpy")) {
  initialise();
  void *const before = currentContext();
  int32_t device = FirstDevice;
  if (before)
    call(libraries.find<int(int32_t *)>("aclrtGetDevice"), &device);
  const auto reset = libraries.find<int(int32_t)>("aclrtResetDevice");
  call(libraries.find<int(int32_t)>("aclrtSetDevice"), device);
  if (!before)
    claim = {nullptr, [this, reset](void *) {
               void *const atRelease = currentContext();
               reset.address(FirstDevice);
               returnTo(atRelease);
             }};
  const int status = getContext.address(&context);
  returnTo(before);
  check(getContext.name, status);
}

/// ACL is initialised once in a process, perhaps by the application. It is never finalised: at exit its own
/// objects may be gone already, and before that the application may still need it.
void Acl::initialise() const {
  const auto start = libraries.find<int(const char *)>("aclInit");
  if (const int status = start.address(nullptr); status != AlreadyInitialised)
    check(start.name, status);
}

void *Acl::currentContext() const {
  void *current = nullptr;
  return getContext.address(&current) == 0 ? current : nullptr;
}

void Acl::returnTo(void *before) const {
  if (before && before != context)
    setContext.address(before);
}

Acl::Visit::Visit(const Acl &acl) : acl(acl), before(acl.currentContext()) {
  if (before != acl.context)
    acl.call(acl.setContext, acl.context);
}

Acl::Visit::~Visit() { acl.returnTo(before); }

int Acl::cubeCores() const {
  const Visit visit(*this);
  constexpr uint32_t MostCores = 1024;
  uint32_t count = 0;
  call(libraries.find<int(uint32_t *)>("rtGetAiCoreCount"), &count);
  if (count == 0 || count > MostCores)
    throw Error(ErrorCode::DeviceUnavailable, "the NPU reports " + std::to_string(count) + " cube cores");
  return static_cast<int>(count);
}

uint64_t Acl::syncAddress() const {
  const Visit visit(*this);
  uint64_t address = 0;
  uint32_t length = 0;
  call(libraries.find<int(uint64_t *, uint32_t *)>("rtGetC2cCtrlAddr"), &address, &length);
  return address;
}

void Acl::synchronise() const {
  const Visit visit(*this);
  call(synchroniseStream, nullptr);
}

std::shared_ptr<std::byte> Acl::allocate(int64_t bytes) {
  const Visit visit(*this);
  void *address = nullptr;
  const int status = allocateMemory.address(&address, bytes, HugePagesFirst);
  check("aclrtMalloc of " + std::to_string(bytes) + " bytes", status);
  // Any thread may release a module, and nothing can be done about a failure then.
  return {static_cast<std::byte *>(address), [this](std::byte *start) {
            void *const before = currentContext();
            if (before != context)
              setContext.address(context);
            freeMemory.address(start);
            returnTo(before);
          }};
}

void Acl::copyIn(std::byte *onDevice, std::span<const std::byte> bytes) {
  const Visit visit(*this);
  call(copyMemory, onDevice, bytes.size(), bytes.data(), bytes.size(), HostToDevice);
}

void Acl::copyOut(std::span<std::byte> bytes, const std::byte *onDevice) {
  const Visit visit(*this);
  call(copyMemory, bytes.data(), bytes.size(), onDevice, bytes.size(), DeviceToHost);
}

} // namespace ptoc::vendor
