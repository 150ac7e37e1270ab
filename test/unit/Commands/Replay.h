#pragma once

#include "Runtime/Module/Module.h"
#include "Target/Ascend/Isa/Program.h"
#include "Tools/Launch/LaunchOptions.h"

#include <set>

/// Tasks that are taken from a real launch, so that each can be run again by itself on changed code.
namespace ptoc::test {

/// Some instructions of one block, numbered in program order.
using Deletion = std::set<size_t>;

struct Sample {
  uint32_t task;
  int64_t begin, end;
  std::vector<int64_t> scalars;
  std::vector<std::vector<std::byte>> buffers; ///< As the task found them.
};

/// Launches `module` on the simulator, with its detector on. Gives the first trips of each task's first
/// call, and the last trips of its last call.
std::vector<Sample> takeSamples(Module module, const LaunchOptions &options);

void erase(isa::Block &block, const Deletion &deletion);
/// Whether the simulator reports a hazard in the task.
bool simulatorReports(const isa::Program &program, Sample sample);

/// Says what a deletion breaks in one run of one core, from the definition of the ordering rules: it lists
/// every instruction that was issued, and compares the bytes of every pair. It shares the instructions'
/// meaning with the simulator, but nothing about order with that, the checker or the passes.
class Oracle {
public:
  /// `half` is for the vector side of a mixed task.
  Oracle(const isa::Program &program, Sample sample, std::optional<int> half);
  ~Oracle();
  Oracle(Oracle &&) noexcept;

  bool runs(size_t instruction) const;
  /// Whether, without these, two conflicting accesses are unordered, or a flag is not set and awaited in
  /// turn.
  bool needs(const Deletion &deletion) const;

private:
  struct Run;
  std::unique_ptr<Run> run;
};

} // namespace ptoc::test
