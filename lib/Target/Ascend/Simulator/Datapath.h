#pragma once

#include "Target/Ascend/Isa/Operation.h"

namespace ptoc::sim {

/// Beside L0A and L0B. An operand's scales start at a sixteenth of its address, with a line for each row of a
/// left operand or column of a right one.
using ScaleMemories = std::array<std::vector<uint8_t>, 2>;

/// One core's on-chip memories, and what instructions do to them. It knows nothing of order or time.
class Datapath {
public:
  explicit Datapath(const isa::Machine &machine) : machine(machine) {}

  /// Makes every on-chip byte poison again.
  void reset(uint16_t poisonPattern);
  /// For an operation within all limits. `buffer` is that of its GM operand. Returns the result of
  /// `GetValue`.
  int64_t execute(const isa::Operation &operation, std::byte *buffer);
  std::byte *baseOf(isa::Memory memory);

private:
  struct Bank {
    std::vector<std::byte> bytes; ///< Allocated on first use.
    int64_t dirtyEnd = 0;
  };

  const isa::Machine &machine;
  std::array<Bank, isa::MemoryCount> banks;
  uint16_t pattern = 0; ///< Of poison.
  std::vector<std::byte> work;
  ScaleMemories scales;
};

/// An operation with its operands found: what the vector, cube and copy units work from.
struct Step : isa::Operation {
  std::array<std::byte *, isa::MaxTiles> data;
  std::byte *buffer;
  std::vector<std::byte> &work;
  uint16_t pattern; ///< Of poison.
  ScaleMemories &scales;

  /// In UB.
  std::byte *row(int operand, int64_t index) const {
    return data[operand] + index * tiles[operand].rowPitch();
  }
};

/// The pitch of a tile in L0, in elements.
inline int64_t packedCols(const isa::BoundTile &tile) {
  return roundUp(tile.cols, granuleOf(*tile.tile).second);
}

void runVectorUnit(const Step &step);
/// Everything that touches L1 or L0.
void runCubeUnit(const Step &step);

} // namespace ptoc::sim
