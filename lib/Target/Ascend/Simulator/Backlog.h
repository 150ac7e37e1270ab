#pragma once

#include "Target/Ascend/Simulator/Datapath.h"
#include "Target/Ascend/Simulator/Pipes.h"

#include <random>

namespace ptoc::sim {

/// Holds issued operations back, and runs them in a random order that flags and barriers allow.
class Backlog {
public:
  explicit Backlog(Datapath &datapath) : datapath(datapath) {}

  void reset(uint64_t seed);
  /// The scalar unit needs the result of a `GetValue`, so that one has run on return.
  int64_t push(const isa::Operation &operation, const Stamp &stamp, std::byte *buffer);
  void drain();

private:
  struct Pending {
    isa::Operation operation;
    Stamp stamp;
    std::byte *buffer;
  };

  /// Returns the result, if what ran was a `GetValue`.
  std::optional<int64_t> runOne();

  Datapath &datapath;
  std::vector<Pending> pending; ///< In program order.
  std::minstd_rand random;
};

} // namespace ptoc::sim
