#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptoc::bisect {

/// What one build changes, and what it means if that build is the first to pass every run.
struct Suspect {
  std::string_view option, verdict, meaning;
};

inline constexpr Suspect Suspects[] = {
    {"none", "not-reproduced", "the unchanged build passed every run"},
    {"--insert-sync-debug", "sync", "a flag or barrier between the pipes of a core is missing"},
    {"--no-gm-reuse", "gm-reuse", "two temporaries share GM while both are needed"},
    {"--stitch-max=1", "stitch", "a dependence between the calls of a batch is missing"},
};

/// The runs of one build.
struct Trial {
  const Suspect *suspect;
  bool changesBuild = true; ///< False if the switch gave the very bytes of the unchanged build.
  int runs = 0;
  std::vector<uint64_t> failedSeeds = {};
  std::string firstFailure = {}; ///< What the first run that failed printed.

  int failed() const { return static_cast<int>(failedSeeds.size()); }
  int passed() const { return runs - failed(); }
};

/// Finished trials, of which the first is the unchanged build and only the last may have passed every run.
struct Bisection {
  std::string input;
  std::string judge; ///< "expect", "reference" or "command".
  uint64_t firstSeed = 0;
  std::vector<Trial> trials = {};

  bool isReproduced() const { return trials.front().failed() > 0; }
  bool isUnresolved() const { return trials.back().failed() > 0; }
  bool blamesSuspect() const { return isReproduced() && !isUnresolved(); }
  std::string_view verdict() const { return isUnresolved() ? "unresolved" : trials.back().suspect->verdict; }

  double failureRate() const { return static_cast<double>(trials.front().failed()) / trials.front().runs; }
  /// Of a build that passes every run though it fails as often as the unchanged one did.
  double chanceOfAllPass() const;
  /// That the blamed switch made a difference: one minus the p-value of Fisher's exact test, which allows for
  /// the failure rate being an estimate.
  double confidence() const;
  /// The highest failure rate at which a build passes every run at least one time in twenty.
  double highestUnseenRate() const;
  /// How many runs bring `chanceOfAllPass` below one in a hundred.
  int runsForCertainty() const;
};

} // namespace ptoc::bisect
