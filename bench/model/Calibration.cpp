// Prints the cycle model's times for the hand-written GEMMs beside those measured on hardware.
#include "HandMxGemm.h"

#include <cstdio>

using namespace ptoc;

namespace {

void printRow(const char *kernel, const isa::GemmMeasurement &published, const DeviceStats &stats) {
  const auto &[size, measured, busyPercent] = published;
  std::printf("| %s | %ld | %.1f | %.1f | %+.1f%% |", kernel, size, measured, *stats.microseconds,
              100 * (*stats.microseconds / measured - 1));
  for (size_t i = 0; i < busyPercent.size(); ++i) {
    const std::string name = "cube_" + std::string(isa::MeasuredPipes[i]) + "_busy_max";
    const int64_t busy = std::ranges::find(stats.counters, name, &Counter::name)->value;
    std::printf(" %.1f (%.1f) |", 100.0 * busy / *stats.cycles, busyPercent[i]);
  }
  std::puts("");
}

} // namespace

int main() {
  std::puts(
      "| Kernel | m = n = k | Hardware, µs | Modelled, µs | Error | Busy %, modelled (hardware): M | MTE1 | "
      "MTE2 | FIX |");
  std::puts("|---|---|---|---|---|---|---|---|---|");
  for (const isa::GemmMeasurement &published : isa::PublishedGemms)
    printRow("f16", published, isa::HandGemm::estimate(published.size));
  for (const isa::GemmMeasurement &published : isa::PublishedMxGemms)
    printRow("MXFP8", published, isa::HandMxGemm::estimate(published.size, isa::HandMxGemm::PublishedCores));
  const int cores = isa::machineFor(TargetKind::A5).cubeCores;
  for (const isa::GemmMeasurement &published : isa::PublishedMxGemms)
    std::printf("| MXFP8 on %d cores | %ld | | %.1f | | | | | |\n", cores, published.size,
                *isa::HandMxGemm::estimate(published.size, cores).microseconds);
}
