// Prints the cycle model's times for the hand-written GEMM beside those measured on hardware.
#include "HandGemm.h"

#include <cstdio>

using namespace ptoc;

int main() {
  std::puts("| m = n = k | Hardware, µs | Modelled, µs | Error | Busy %, modelled (hardware): M | MTE1 | "
            "MTE2 | FIX |");
  std::puts("|---|---|---|---|---|---|---|---|");
  for (const auto &[size, measured, busyPercent] : isa::PublishedGemms) {
    const DeviceStats stats = isa::HandGemm::estimate(size);
    std::printf("| %ld | %.1f | %.1f | %+.1f%% |", size, measured, *stats.microseconds,
                100 * (*stats.microseconds / measured - 1));
    for (size_t i = 0; i < busyPercent.size(); ++i) {
      const std::string name = "cube_" + std::string(isa::MeasuredPipes[i]) + "_busy_max";
      const int64_t busy = std::ranges::find(stats.counters, name, &Counter::name)->value;
      std::printf(" %.1f (%.1f) |", 100.0 * busy / *stats.cycles, busyPercent[i]);
    }
    std::puts("");
  }
}
