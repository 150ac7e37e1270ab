#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ptoc::ranks {

using Piece = std::span<std::byte>;

/// What this rank sends to each rank and receives from it. An empty piece is not sent.
struct Route {
  std::vector<Piece> sends, receives;
};

struct Progress {
  std::vector<int> pending = {}; ///< The ranks with which it has not finished, or is failing.
  std::string failure = {};
};

/// Destroying one that is not complete gives it up, as far as the engine can.
class Transfer {
public:
  virtual ~Transfer() = default;

  /// Returns when it is complete, when it fails, or after about that long.
  virtual Progress wait(double seconds) = 0;
};

/// Moves bytes between the host memories of the ranks.
class Engine {
public:
  Engine(int rank, int size) : rank(rank), size(size) {}
  virtual ~Engine() = default;

  /// All ranks start the same transfers in the same order, and both ends of a piece know its length. A rank
  /// sends nothing to itself. It does not wait for the others, and a failure shows in `Transfer::wait`.
  virtual std::unique_ptr<Transfer> start(const Route &route) = 0;
  /// A rank has been lost, so nothing may wait for the others any more.
  virtual void abandon() {}

  const int rank, size;
};

/// Moves bytes between the memories of the ranks' cards.
class CardEngine {
public:
  virtual ~CardEngine() = default;

  /// Queues the transfer on `stream`. The pieces lie in `source` and `target`, and include this rank's own.
  virtual void enqueue(std::byte *source, std::byte *target, const Route &route, void *stream) = 0;
};

} // namespace ptoc::ranks
