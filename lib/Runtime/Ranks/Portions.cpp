#include "Runtime/Ranks/Portions.h"

#include <algorithm>

namespace ptoc::ranks {

Diagnostic misfitOf(const ExchangeCall &call, const char *problem) {
  return {ErrorCode::InvalidGraph, std::string("an exchange ") + problem, call.collective->where,
          call.collective->notes};
}

std::vector<Piece> portionsOf(const ExchangeCall &call, int ranks) {
  const auto require = [&](bool holds) {
    if (!holds)
      throw Error(misfitOf(call, "reaches outside its buffers"));
  };
  require(std::min({call.offset, call.step, call.count, call.stop, call.size}) >= 0 &&
          call.stop <= std::ssize(call.source) / call.elementSize &&
          call.size <= std::ssize(call.target) / call.elementSize);
  std::vector<Piece> pieces;
  int64_t first = std::min(call.offset, call.stop);
  for (int rank = 0; rank < ranks; ++rank) {
    const int64_t left = call.stop - first;
    int64_t count = std::min(call.count, left), step = std::min(call.step, left);
    if (!call.counts.empty()) {
      require(call.counts[rank] >= 0 && !__builtin_mul_overflow(call.counts[rank], call.step, &count) &&
              count <= left);
      step = count;
    }
    pieces.push_back(call.source.subspan(first * call.elementSize, count * call.elementSize));
    first += step;
  }
  return pieces;
}

} // namespace ptoc::ranks
