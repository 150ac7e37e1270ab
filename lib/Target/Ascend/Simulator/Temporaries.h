#pragma once

#include "Runtime/Device/Device.h"
#include "Target/Ascend/Isa/Program.h"
#include "Target/Ascend/Isa/Region.h"

#include <map>

namespace ptoc::sim {

/// Which bytes of a temporary have been written. Any number of threads may use it at once.
class Temporary {
public:
  Temporary(uint64_t number, int64_t bytes) : number(number), bytes(bytes), words(ceilDiv(bytes, WordBits)) {}

  void markWritten(const isa::Region &region);
  bool isWritten(const isa::Region &region);

  const uint64_t number; ///< As in `Dispatch::allocations`.
  const int64_t bytes;

private:
  static constexpr int64_t WordBits = 64;

  /// Calls `visit` with each word and those of its bits that `region` holds.
  void forEachWord(const isa::Region &region, auto visit);

  std::vector<uint64_t> words;
};

/// The temporary that owns each part of the workspace.
class Temporaries {
public:
  void reset();
  /// Takes `bytes` from whichever temporaries had them.
  void add(std::span<const std::byte> bytes);
  /// Null for a parameter.
  Temporary *find(const std::byte *buffer);
  /// Throws `Hazard` if a call has a temporary whose memory has been given to another.
  void requireOwnership(const isa::Program &program, std::span<const Wave> waves);

private:
  std::map<const std::byte *, Temporary> byAddress;
  uint64_t count = 0;
};

} // namespace ptoc::sim
