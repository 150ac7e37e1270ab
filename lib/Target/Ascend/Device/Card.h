#pragma once

#include "Target/Ascend/Device/Acl.h"

#include <memory>
#include <optional>

namespace ptoc::vendor {

/// One NPU. No call leaves a thread in another context than it found it in, as torch_npu would not notice.
/// What it allocates must not outlive it.
class Card {
public:
  /// By default the one that this thread is on, or else the first.
  Card(const Acl &acl, std::optional<int> wanted);
  Card(const Card &) = delete;
  Card &operator=(const Card &) = delete;
  ~Card() = default;

  /// While it lives, the thread is on the card: in its default context, or in that of the caller's stream.
  class Visit {
  public:
    explicit Visit(const Card &card, const void *stream = nullptr);
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;
    ~Visit();

  private:
    const Card &card;
    void *before; ///< The context to return to, or null.
  };

  int number() const { return device; }
  int cubeCores() const;
  /// Where the cores of an A2/A3 keep their signals to one another.
  uint64_t syncAddress() const;

  std::shared_ptr<std::byte> allocate(int64_t bytes) const;
  /// The host's memory, for copies that are queued.
  std::shared_ptr<std::byte> allocatePinned(int64_t bytes) const;
  std::shared_ptr<void> createEvent() const;

  const Acl &acl;

private:
  /// Null if the thread has none.
  void *currentContext() const;
  void returnTo(void *before) const;
  std::shared_ptr<void> owning(void *resource, Acl::Function<void *> release) const;

  int32_t device = 0;
  void *context = nullptr;
  std::shared_ptr<void> claim; ///< Gives the device back, unless the application was using ACL.
};

} // namespace ptoc::vendor
