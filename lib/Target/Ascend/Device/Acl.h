#pragma once

#include "Runtime/Device/Device.h"

#include <string>

namespace ptoc::vendor {

/// An NPU, through CANN's ACL, which is loaded at run time. A call that fails throws `DeviceUnavailable`.
class Acl final : public DeviceMemory {
public:
  Acl();
  Acl(const Acl &) = delete;
  Acl &operator=(const Acl &) = delete;
  ~Acl() override = default;

  /// Each thread needs this before its other calls.
  void enter() const;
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

  Libraries libraries;
  Function<const char *()> recentError;
  Function<int(void *)> setContext, freeMemory, synchroniseStream;
  Function<int(void **, size_t, int)> allocateMemory;
  Function<int(void *, size_t, const void *, size_t, int)> copyMemory;
  std::shared_ptr<void> claim; ///< Gives the device back.
  void *context = nullptr;
};

} // namespace ptoc::vendor
