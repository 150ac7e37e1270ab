#pragma once

#include "Support/Memory.h"

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <span>

namespace ptoc {

/// Keeps copies of parts of a tensor that never changes, in the forms that a device reads fastest. Launches
/// on any threads may share one.
class PackedCopies {
public:
  /// Tells one part and its form from all others. It starts with the addresses of the part's first and last
  /// elements.
  using Key = std::array<int64_t, 9>;

  /// The copy for `key`, which the first call has `pack` write. Null if there is no room for it.
  /// `tensorBytes` is the same in every call.
  const std::byte *find(const Key &key, int64_t bytes, int64_t tensorBytes,
                        const std::function<void(std::byte *)> &pack);
  int64_t bytes() const;

private:
  struct Copy {
    std::byte *data = nullptr;
    std::once_flag isPacked;
  };

  Copy *reserve(const Key &key, int64_t bytes, int64_t room);

  mutable std::mutex mutex;
  runtime::Pages pages;
  int64_t used = 0;
  std::map<Key, Copy> copies;
};

/// An argument of a launch that the caller has promised not to change.
struct Constant {
  std::span<const std::byte> memory;
  PackedCopies *copies;
};

} // namespace ptoc
