#pragma once

#include "Target/Ascend/Emulator/Fault.h"
#include "Target/Ascend/Isa/Region.h"

#include <map>
#include <set>

namespace ptoc::emu {

/// The caches through which the scalar units reach GM. Nothing keeps them coherent. They hold no data here:
/// an access that could see or lose other bytes than those in GM throws `Fault`.
class ScalarCaches {
public:
  static constexpr int64_t LineBytes = 64;

  /// `line` is the address of its first byte.
  void access(int core, int64_t line, bool isWrite);
  /// For a DMA, which goes past the caches.
  void bypass(isa::ByteRange bytes, bool isWrite);
  /// Writes back and drops one line, or all.
  void flush(int core, std::optional<int64_t> line);
  void requireWrittenBack(int core) const;

private:
  enum class State : uint8_t { Clean, Stale, Dirty };

  std::map<std::pair<int64_t, int>, State> held; ///< By line and core.
  std::set<int> emptied; ///< The cores that no longer hold lines from the kernel before.
};

} // namespace ptoc::emu
