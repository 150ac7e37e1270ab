#include "Module/Ascend/Machine.h"

#include "Support/Error.h"

namespace ptoc::isa {
namespace {

constexpr int64_t KiB = 1024;

constexpr Machine A2A3 = {
    .cubeCores = 24,
    .vectorCores = 48,
    .clockMHz = 1850,
    .memoryBytes = {192 * KiB, 512 * KiB, 64 * KiB, 64 * KiB, 128 * KiB},
    .libraryBytes = 8 * KiB,
    .firstEvent = 1, // The vendor's instructions use id 0 among themselves.
    .lastEvent = 7,
    .bytesPerCycle = {0, 69.8, 155, 110, 86, 203, 101.5, 594},
    .requestCycles = 1.4,
    .gmLatency = 213,
    .l2Bytes = 192 * KiB * KiB,
    .gmBytesPerCycle = 24 * 32,
    .l2BytesPerCycle = 24 * 110,
    .launchCycles = 18500, // 10 microseconds.
    .barrierCycles = 1850,
};

} // namespace

const Machine &machineFor(TargetKind target) {
  if (target != TargetKind::A2A3)
    throw Error(ErrorCode::BadModule, "'" + std::string(nameOf(target)) + "' is not an Ascend target");
  return A2A3;
}

} // namespace ptoc::isa
