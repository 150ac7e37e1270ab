#pragma once

#include "Runtime/Device/Device.h"

#include <string>

namespace ptoc::vendor {

/// An NPU, through CANN's ACL, which is loaded at run time. It is the one that the constructing thread is on,
/// or else the first. No call leaves a thread on another than it found it on, as torch_npu would not notice.
/// A call that fails throws `DeviceUnavailable`.
class Acl final : public DeviceMemory {
public:
  Acl();
  Acl(const Acl &) = delete;
  Acl &operator=(const Acl &) = delete;
  ~Acl() override = default;

  /// While it lives, the thread is in this NPU's context. Each method makes its own.
  class Visit {
  public:
    explicit Visit(const Acl &acl);
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;
    ~Visit();

  private:
    const Acl &acl;
    void *before; ///< The thread's context, or null.
  };

  int cubeCores() const;
  /// Where the cores of an A2/A3 keep their signals to one another.
  uint64_t syncAddress() const;
  /// Waits for what has been launched.
  void synchronise() const;

  std::shared_ptr<std::byte> allocate(int64_t bytes) override;
  void copyIn(std::byte *onDevice, std::span<const std::byte> bytes) override;
  void copyOut(std::span<std::byte> bytes, const std::byte *onDevice) override;

private:
  /// `Signature` is that of CANN's headers, with `int` for their enumerations.
  template <typename Signature>
  struct Function {
    const char *name;
    Signature *address;
  };
  /// CANN's libraries, which stay loaded: they keep threads, and handlers for the process's exit.
  struct Libraries {
    Libraries();
    template <typename Signature>
    Function<Signature> find(const char *name) const;

    void *acl, *runtime;
  };

  template <typename Signature, typename... Arguments>
  void call(Function<Signature> function, Arguments... arguments) const;
  void check(std::string_view function, int status) const;
  void initialise() const;
  /// Null if the thread has none.
  void *currentContext() const;
  void returnTo(void *before) const;

  Libraries libraries;
  Function<const char *()> recentError;
  Function<int(void **)> getContext;
  Function<int(void *)> setContext, freeMemory, synchroniseStream;
  Function<int(void **, size_t, int)> allocateMemory;
  Function<int(void *, size_t, const void *, size_t, int)> copyMemory;
  void *context = nullptr;
  std::shared_ptr<void> claim; ///< Gives the device back, unless the application had chosen it.
};

} // namespace ptoc::vendor
