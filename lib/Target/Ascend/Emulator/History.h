#pragma once

#include "Target/Ascend/Emulator/Pipes.h"
#include "Target/Ascend/Isa/Region.h"

namespace ptoc::emu {

using isa::ByteRange;

/// A value for each of some runs of bytes.
template <class Value>
class ByteMap {
public:
  struct Found {
    ByteRange bytes;
    Value value;
  };

  void assign(ByteRange bytes, const Value &value) {
    auto next = cutAt(bytes.end);
    next = runs.erase(cutAt(bytes.begin), next);
    if (next != runs.begin())
      if (Run &before = std::prev(next)->second; before.end == bytes.begin && before.value == value) {
        before.end = bytes.end;
        return;
      }
    runs.emplace_hint(next, bytes.begin, Run{bytes.end, value});
  }

  /// The first part of `bytes` whose value is `wanted`.
  std::optional<Found> find(ByteRange bytes, auto wanted) const {
    auto run = runs.upper_bound(bytes.begin);
    if (run != runs.begin() && std::prev(run)->second.end > bytes.begin)
      --run;
    for (; run != runs.end() && run->first < bytes.end; ++run)
      if (wanted(run->second.value))
        return Found{{std::max(run->first, bytes.begin), std::min(run->second.end, bytes.end)},
                     run->second.value};
    return std::nullopt;
  }

private:
  struct Run {
    int64_t end;
    Value value;
  };

  /// Splits the run that crosses `position`, if one does. Gives the first run from there on.
  auto cutAt(int64_t position) {
    const auto next = runs.lower_bound(position);
    if (next == runs.begin() || std::prev(next)->second.end <= position)
      return next;
    Run &before = std::prev(next)->second;
    const Run rest = before;
    before.end = position;
    return runs.emplace_hint(next, position, rest);
  }

  std::map<int64_t, Run> runs; ///< By their first byte.
};

/// The accesses to one memory that a later one could race with: for each byte the last write, and the last
/// read by each pipe of each core. Whatever follows those follows the earlier ones too.
class History {
public:
  struct Conflict {
    ByteRange bytes;
    AccessStamp earlier;
    bool isWrite; ///< The earlier one.
  };

  /// `pipes` are those of the core that makes `access`.
  std::optional<Conflict> findConflict(ByteRange bytes, bool isWrite, const AccessStamp &access,
                                       const Pipes &pipes) const;
  void record(ByteRange bytes, bool isWrite, const AccessStamp &access);

private:
  struct Reader {
    AccessStamp latest;
    ByteMap<AccessStamp> reads;
  };

  ByteMap<AccessStamp> writes;
  std::vector<Reader> readers;
};

} // namespace ptoc::emu
