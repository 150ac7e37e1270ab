#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace ptoc::isa {

/// Equally spaced runs of bytes, not empty. With several lines, `lineBytes` is at most `pitch`.
struct Region {
  int64_t start, lineBytes, lines = 1, pitch = 0;

  int64_t end() const { return start + (lines - 1) * pitch + lineBytes; }
  auto operator<=>(const Region &) const = default;
};

struct ByteRange {
  int64_t begin, end;
};

/// Some bytes that both hold, if there are any.
std::optional<ByteRange> findOverlap(const Region &a, const Region &b);

inline bool overlap(const Region &a, const Region &b) {
  return a.start < b.end() && b.start < a.end() && findOverlap(a, b);
}

} // namespace ptoc::isa
