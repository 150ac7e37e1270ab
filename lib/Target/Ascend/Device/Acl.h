#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ptoc::vendor {

/// The functions of CANN's ACL, which is loaded at run time. Its libraries stay loaded: they keep threads,
/// and handlers for the process's exit.
class Acl {
  void *const aclLibrary, *const runtimeLibrary;

public:
  /// Throws `DeviceUnavailable` without CANN.
  Acl();

  /// `Parameters` are those of CANN's headers, with `int` for their enumerations.
  template <typename... Parameters>
  struct Function {
    const Acl *acl;
    const char *name;
    int (*address)(Parameters...);

    /// Throws `DeviceUnavailable` if it fails.
    void operator()(Parameters... arguments) const { acl->check(name, address(arguments...)); }
  };
  enum CopyKind : uint8_t { HostToDevice = 1, DeviceToHost = 2, DeviceToDevice = 3 };

  Acl(const Acl &) = delete;
  Acl &operator=(const Acl &) = delete;
  ~Acl() = default;

  void check(std::string_view function, int status) const;

private:
  void *lookUp(const char *name, bool isRequired) const;
  template <typename... Parameters>
  Function<Parameters...> find(const char *name, bool isRequired = true) const {
    return {this, name, reinterpret_cast<int (*)(Parameters...)>(lookUp(name, isRequired))};
  }

  const char *(*const recentError)();

public:
  const Function<const char *> initialise;
  const Function<int32_t> setDevice, resetDevice;
  const Function<int32_t *> getDevice;
  const Function<void **> getContext;
  const Function<void *> setContext;
  const Function<uint32_t *> countCubeCores;
  const Function<uint64_t *, uint32_t *> getSyncAddress;

  const Function<void **, size_t, int> allocate;
  const Function<void **, size_t> allocatePinned;
  const Function<void *> free, freePinned;
  const Function<void *, size_t, const void *, size_t, int> copy;
  const Function<void *, size_t, const void *, size_t, int, void *> queueCopy;

  const Function<void **, uint32_t> createEvent;
  const Function<void *> destroyEvent, waitForEvent, waitForStream;
  const Function<void *, int *> queryEvent;
  const Function<void *, void *> recordEvent;        ///< The event, then the stream.
  const Function<void *, void *> queueWait;          ///< The stream, then the event.
  const Function<void *, int *, void **> getCapture; ///< Has no address in a CANN that cannot capture.
  const Function<void **> getDefaultStream;          ///< Has no address in an old CANN.
};

} // namespace ptoc::vendor
