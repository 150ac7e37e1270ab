#pragma once

#include "Runtime/Module/Exchange.h"
#include "Runtime/Ranks/Engine.h"

#include <atomic>
#include <functional>

namespace ptoc {
class StopCheck;
}

namespace ptoc::ranks {

inline constexpr double DefaultTimeoutSeconds = 600;

/// One rank's link to the others. Before any data moves, the ranks hold a *round*: each tells all the others
/// where it is and how much it will send them, or that it has failed. So they find a disagreement or a
/// failure together, all throw the same error, and can go on to another launch. Only a lost rank breaks it
/// for good.
class Communicator {
public:
  /// The only rank, which needs no engine.
  Communicator() = default;
  Communicator(std::unique_ptr<Engine> engine, double timeoutSeconds);

  int rank() const { return engine ? engine->rank : 0; }
  int size() const { return engine ? engine->size : 1; }
  bool isBroken() const { return !breakage.empty(); }

  /// If `work` throws on any rank, the others get its error in their next round. So it must end with one, at
  /// `end`.
  template <typename Work>
  auto guard(const Collective &end, const Work &work) {
    try {
      return work();
    } catch (...) {
      shareFailure(end);
    }
  }
  /// Gives the greatest `clock` of any rank.
  int64_t meet(const Collective &place, int64_t clock = 0);
  /// The text of each rank.
  std::vector<std::string> gather(const std::string &text, const Collective &place);

  struct Agreement {
    Route route;
    int64_t latestClock = 0; ///< The greatest that any rank gave.
  };
  /// Holds the round of an exchange. It touches neither of the buffers.
  Agreement agree(const ExchangeCall &call, int64_t clock = 0);
  /// For pieces in the host's memory. Null if it is complete already.
  std::unique_ptr<Transfer> start(Route route);
  void await(Transfer &transfer, const Collective &place, std::span<const int64_t> arguments = {});
  /// All three.
  void exchange(const ExchangeCall &call);
  /// For a failure after a round, of which the others can no longer be told.
  [[noreturn]] void giveUp(Diagnostic why);

private:
  struct Header {
    uint64_t fingerprint; ///< 0 for a failure.
    int64_t bytes;        ///< For the receiver.
    int64_t clock;
  };
  struct Place {
    const Collective &collective;
    std::span<const int64_t> arguments = {};

    Diagnostic describe() const;
    uint64_t fingerprint() const;
  };

  /// Leaves what each rank said in `heard`.
  void holdRound(const Place &place, const std::function<int64_t(int rank)> &bytesFor, int64_t clock = 0);
  void swapHeaders(const Place &place, double seconds);
  /// `heard` has their lengths.
  std::vector<std::string> swapTexts(const std::string &text, const Place &place, double seconds);
  /// After a round that showed a failure or a disagreement.
  [[noreturn]] void settle(const Diagnostic &ownAccount);
  [[noreturn]] void shareFailure(const Collective &end);
  [[noreturn]] void announce(const Diagnostic &failure, const Collective &end);
  void await(Transfer &transfer, const Place &place, double seconds);
  void requireIntact() const;

  std::unique_ptr<Engine> engine;
  double timeoutSeconds = DefaultTimeoutSeconds;
  // Members, since an engine may still use them after it was given up.
  std::vector<Header> said, heard;
  std::vector<std::string> texts;
  std::string breakage;
  SourcePoint latest; ///< Of the last exchange, for a loss at a place that has no line.

public:
  StopCheck *stop = nullptr;         ///< Ends a wait early.
  std::unique_ptr<CardEngine> cards; ///< Without one, what is on a card travels through the host.
  std::atomic<bool> isInUse = false; ///< By a launch.
};

/// Where the ranks meet when each has run a kernel.
Collective endOfKernel(std::string_view name);

} // namespace ptoc::ranks
