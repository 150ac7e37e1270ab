#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ptoc {

inline int64_t bytesToOthers(int rank, std::span<const std::span<std::byte>> sends) {
  int64_t bytes = -std::ssize(sends[rank]);
  for (const std::span<std::byte> piece : sends)
    bytes += std::ssize(piece);
  return bytes;
}

/// A simulated card's part in an exchange. Times are cycles since the launch began, which all ranks do at
/// once.
class Links {
public:
  virtual ~Links() = default;

  struct Traffic {
    int rank;
    std::span<const std::span<std::byte>> sends, receives; ///< By rank.
    int64_t lastArrival;                                   ///< Of any rank, at this exchange.
  };
  struct Interval {
    int64_t start, stop;
  };

  virtual int64_t now() const = 0;
  /// False in an estimate, for a buffer of the control program whose contents do not matter.
  virtual bool computes(uint32_t buffer) const = 0;
  /// The card waits for the ranks to agree. Gives the time that the data then spends on the links.
  virtual Interval begin(const Traffic &traffic) = 0;
  /// The start of a buffer has been filled.
  virtual void noteReceived(std::span<std::byte> bytes) = 0;
  /// The card waits until then.
  virtual void waitUntil(int64_t time) = 0;
};

} // namespace ptoc
