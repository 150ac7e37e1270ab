#pragma once

#include "Runtime/Module/DeviceCode.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace ptoc::isa {

/// `All` is no pipe: only a barrier may name it.
enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
inline constexpr int PipeCount = 7;

/// On chip. A vector core has UB; a cube core has the others.
enum class Memory : uint8_t { UB, L1, L0A, L0B, L0C };
inline constexpr int MemoryCount = 5;

/// The route of a copy, which sets its rate.
enum class Path : uint8_t { None, GmToUb, UbToGm, GmToL1, L0cToGm, L1ToL0a, L1ToL0b, UbToUb };
inline constexpr int PathCount = 8;

inline constexpr int64_t BlockBytes = 32;     ///< The unit of UB addresses and of row pitches.
inline constexpr int64_t RepeatBytes = 256;   ///< What the vector unit takes in one step.
inline constexpr int64_t FractalLines = 16;   ///< A cube operand's fractal is 16 blocks.
inline constexpr int64_t MaxDmaLines = 4095;  ///< Of one copy between GM and UB.
inline constexpr int64_t MaxL1Stride = 65535; ///< In elements, of the lines of one copy from GM to L1.
inline constexpr int64_t MaxScalesStride = INT32_MAX / 2; ///< The same for pairs of scales.
inline constexpr int64_t L2LineBytes = 512;               ///< Also the most that one request of a DMA moves.

inline constexpr int64_t ScalarLineBytes = 64; ///< Of the cache through which the scalar unit reads GM.
inline constexpr int64_t ScalarCacheLines = 256;

inline constexpr int HalvesPerGroup = 2;     ///< The vector cores that go with one cube core.
inline constexpr int MaxCrossCoreCount = 15; ///< The signals that a cross-core flag can hold.

struct Machine {
  int cubeCores, vectorCores;
  double clockMHz;
  std::array<int64_t, MemoryCount> memoryBytes;
  int64_t libraryBytes;      ///< At the top of UB, kept for the vendor's library.
  int firstEvent, lastEvent; ///< The ids that each directed pair of pipes may use.
  int crossCoreFlags;        ///< How many ids a mixed task may use, from 0.
  bool vectorUnitIsInOrder = false;
  bool multipliesNarrowFloats = false; ///< Floats of 8 bits, and with scales also those of 4.

  // The cycle model. docs/cycle-model.md gives the source of each figure.
  std::array<double, PathCount> bytesPerCycle; ///< Of one core.
  double requestCycles;                        ///< For each request of a DMA to or from GM.
  int64_t gmLatency;                           ///< From the end of such a DMA until its data can be used.
  int64_t l2Bytes;
  double gmBytesPerCycle, l2BytesPerCycle; ///< Shared by all cores.
  int64_t launchCycles, barrierCycles;
  int64_t hostCallCycles;     ///< For the host to place one call in a wave and to deal it to the cores.
  double uploadBytesPerCycle; ///< From the host to GM.

  int cores(CoreKind core) const { return core == CoreKind::Cube ? cubeCores : vectorCores; }
  /// Whether each instruction of `pipe` follows the last. Such a pipe has no barrier.
  bool isInOrder(Pipe pipe) const { return pipe == Pipe::S || (pipe == Pipe::V && vectorUnitIsInOrder); }
  int64_t bytesOf(Memory memory) const { return memoryBytes[static_cast<int>(memory)]; }
  /// What a compiler should place tiles in.
  int64_t usableBytesOf(Memory memory) const {
    return bytesOf(memory) - (memory == Memory::UB ? libraryBytes : 0);
  }
};

/// Throws `BadModule` unless `target` is an Ascend one.
const Machine &machineFor(TargetKind target);

/// Of a tile's address, in bytes. A tile in L1 may start at any line of another, to be loaded line by line.
constexpr int64_t alignmentOf(Memory memory) {
  return memory <= Memory::L1 ? BlockBytes : memory == Memory::L0C ? 1024 : 512;
}
constexpr bool hasMemory(CoreKind core, Memory memory) {
  return (core == CoreKind::Vector) == (memory == Memory::UB);
}
constexpr bool hasPipe(CoreKind core, Pipe pipe) {
  const bool cubeOnly = pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX;
  return core == CoreKind::Cube ? pipe != Pipe::V : !cubeOnly;
}

inline constexpr std::string_view PipeNames[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"};
inline constexpr std::string_view MemoryNames[] = {"UB", "L1", "L0A", "L0B", "L0C"};
constexpr std::string_view nameOf(Pipe pipe) { return PipeNames[static_cast<int>(pipe)]; }
constexpr std::string_view nameOf(Memory memory) { return MemoryNames[static_cast<int>(memory)]; }
using ptoc::nameOf;

} // namespace ptoc::isa
