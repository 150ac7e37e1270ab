#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::profile {

/// What a slice of a trace shows.
struct Subject {
  enum class Kind : uint8_t {
    Batch,
    Wave,
    Launch,
    RoundTrip,
    Calls,
    Table,
    Barrier,
    Control,
    Ranks,
    Task,
    Instruction,
    ScalarWork
  };

  Kind kind;
  uint8_t detail = 0; ///< The `BatchEnd` of a batch, the `Cause` of a wave, the `Opcode` of an instruction.
  uint32_t site = 0, block = 0;
  isa::Origin origin = {};
  int64_t first = 0, last = 0; ///< The trips of a task; the number of a batch; a wave's number and tasks.
};

/// One stretch of work, or several neighbours under the subject of the longest.
struct Slice {
  Subject subject;
  int64_t start = 0, stop = 0;
  int64_t count = 1, busy = stop - start, longest = busy;
};

/// Rows of slices that do not overlap, in bounded memory. When they are full, the shortest neighbours are
/// merged, so that all of a long run stays covered, and equally well.
class Tracks {
public:
  /// With no capacity, it keeps nothing. Otherwise that is at least twice the number of tracks.
  explicit Tracks(size_t capacity) : capacity(capacity) {}

  /// `slice` starts no earlier than the last of its track stops.
  void add(size_t track, const Slice &slice);
  const std::vector<std::vector<Slice>> &all() const { return tracks; }
  bool keepsSlices() const { return capacity > 0; }

private:
  bool absorb(Slice &earlier, const Slice &later) const;
  void coarsen();

  size_t capacity, size = 0;
  int64_t resolution = 0; ///< A merged slice is shorter than this.
  std::vector<std::vector<Slice>> tracks;
};

} // namespace ptoc::profile
