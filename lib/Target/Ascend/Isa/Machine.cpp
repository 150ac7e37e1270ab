#include "Target/Ascend/Isa/Machine.h"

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
    .crossCoreFlags = 11, // Of 16: the barrier among all cores has the ids from 11.
    .bytesPerCycle = {0, 69.8, 155, 110, 86, 203, 101.5, 594},
    .requestCycles = 1.4,
    .gmLatency = 213,
    .l2Bytes = 192 * KiB * KiB,
    .gmBytesPerCycle = 24 * 32,
    .l2BytesPerCycle = 24 * 110,
    .launchCycles = 18500, // 10 microseconds.
    .barrierCycles = 1850,
    .hostCallCycles = 370,       // 0.2 microseconds.
    .uploadBytesPerCycle = 13.5, // 25 GB/s.
};

/// The smaller of the two 950s, since a barrier among more cores than there are would never end.
constexpr Machine A5 = [] {
  Machine machine = A2A3;
  machine.cubeCores = 28;
  machine.vectorCores = 56;
  machine.clockMHz = 1650;
  machine.memoryBytes = {256 * KiB, 512 * KiB, 64 * KiB, 64 * KiB, 256 * KiB};
  machine.vectorUnitIsInOrder = true;
  machine.multipliesNarrowFloats = true;
  machine.bytesPerCycle = {0, 100, 42, 100, 73, 154, 154, 594};
  machine.requestCycles = 0.5;
  machine.l2Bytes = 128 * KiB * KiB;
  machine.gmBytesPerCycle = 28 * 31;
  machine.l2BytesPerCycle = 28 * 100;
  machine.launchCycles = 16500; // The host's costs, and the barrier, take as long as on A2/A3.
  machine.barrierCycles = 1650;
  machine.hostCallCycles = 330;
  machine.uploadBytesPerCycle = 15.2;
  return machine;
}();

} // namespace

const Machine &machineFor(TargetKind target) {
  if (target == TargetKind::Host)
    throw Error(ErrorCode::BadModule, "'" + std::string(nameOf(target)) + "' is not an Ascend target");
  return target == TargetKind::A5 ? A5 : A2A3;
}

} // namespace ptoc::isa
