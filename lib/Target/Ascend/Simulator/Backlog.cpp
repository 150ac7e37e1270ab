#include "Target/Ascend/Simulator/Backlog.h"

namespace ptoc::sim {
namespace {

/// How far the scalar unit may run ahead of the pipes.
constexpr size_t MaxPending = 64;

} // namespace

void Backlog::reset(uint64_t seed) {
  pending.clear();
  random.seed(seed);
}

int64_t Backlog::push(const isa::Operation &operation, const Stamp &stamp, std::byte *buffer) {
  pending.push_back({operation, stamp, buffer});
  while (pending.size() > MaxPending || operation.info->form == isa::Form::GetValue)
    if (const std::optional<int64_t> result = runOne())
      return *result;
  return 0;
}

void Backlog::drain() {
  while (!pending.empty())
    runOne();
}

std::optional<int64_t> Backlog::runOne() {
  // Start anywhere, and go back through what must come first.
  size_t chosen = random() % pending.size();
  for (size_t i = chosen; i-- > 0;)
    if (pending[chosen].stamp.follows(pending[i].stamp.pipe, pending[i].stamp.number))
      chosen = i;
  const Pending next = pending[chosen];
  pending.erase(pending.begin() + static_cast<ptrdiff_t>(chosen));
  const int64_t result = datapath.execute(next.operation, next.buffer);
  return next.operation.info->form == isa::Form::GetValue ? std::optional(result) : std::nullopt;
}

} // namespace ptoc::sim
