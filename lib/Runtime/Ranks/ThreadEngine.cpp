// Ranks that are threads of one process. Whichever end of a piece comes second copies it.
#include "Runtime/Ranks/Engines.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace ptoc::ranks {
namespace {

class ThreadTransfer;

/// One end of a piece, waiting for the other.
struct End {
  Piece piece;
  ThreadTransfer *owner;
};

struct Hub {
  explicit Hub(int size) : sends(size, Queues(size)), receives(size, Queues(size)) {}

  using Queues = std::vector<std::vector<End>>;

  std::mutex mutex;
  std::vector<Queues> sends, receives; ///< By the rank that waits, then by its peer.
};

class ThreadTransfer final : public Transfer {
public:
  ThreadTransfer(Hub &hub, int rank, const Route &route)
      : hub(hub), rank(rank), openEnds(route.sends.size()) {
    std::unique_lock lock(hub.mutex);
    for (int peer = 0; peer < std::ssize(openEnds); ++peer) {
      post(peer, route.sends[peer], /*isSend=*/true, lock);
      post(peer, route.receives[peer], /*isSend=*/false, lock);
    }
  }

  ~ThreadTransfer() override {
    std::unique_lock lock(hub.mutex);
    for (Hub::Queues *queues : {&hub.sends[rank], &hub.receives[rank]})
      for (std::vector<End> &queue : *queues)
        openCount -= std::erase_if(queue, [this](const End &end) { return end.owner == this; });
    // What is left is being copied.
    closed.wait(lock, [this] { return openCount == 0; });
  }

  Progress wait(double seconds) override {
    std::unique_lock lock(hub.mutex);
    closed.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return openCount == 0; });
    Progress progress;
    for (int peer = 0; peer < std::ssize(openEnds); ++peer)
      if (openEnds[peer] > 0)
        progress.pending.push_back(peer);
    return progress;
  }

private:
  void post(int peer, Piece piece, bool isSend, std::unique_lock<std::mutex> &lock) {
    if (piece.empty())
      return;
    std::vector<End> &opposite = (isSend ? hub.receives : hub.sends)[peer][rank];
    if (opposite.empty()) {
      (isSend ? hub.sends : hub.receives)[rank][peer].push_back({piece, this});
      ++openEnds[peer];
      ++openCount;
      return;
    }
    const End other = opposite.front();
    opposite.erase(opposite.begin());
    lock.unlock();
    std::copy_n((isSend ? piece : other.piece).data(), std::min(piece.size(), other.piece.size()),
                (isSend ? other.piece : piece).data());
    lock.lock();
    --other.owner->openEnds[rank];
    if (--other.owner->openCount == 0)
      other.owner->closed.notify_one();
  }

  Hub &hub;
  const int rank;
  std::vector<int> openEnds; ///< By peer.
  size_t openCount = 0;
  std::condition_variable closed;
};

class ThreadEngine final : public Engine {
public:
  ThreadEngine(std::shared_ptr<Hub> hub, int rank, int size) : Engine(rank, size), hub(std::move(hub)) {}

  std::unique_ptr<Transfer> start(const Route &route) override {
    return std::make_unique<ThreadTransfer>(*hub, rank, route);
  }

private:
  std::shared_ptr<Hub> hub;
};

} // namespace

std::vector<std::unique_ptr<Engine>> createThreadEngines(int size) {
  const auto hub = std::make_shared<Hub>(size);
  std::vector<std::unique_ptr<Engine>> engines(size);
  for (int rank = 0; rank < size; ++rank)
    engines[rank] = std::make_unique<ThreadEngine>(hub, rank, size);
  return engines;
}

} // namespace ptoc::ranks
