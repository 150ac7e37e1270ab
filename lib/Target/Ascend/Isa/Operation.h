#pragma once

#include "Target/Ascend/Isa/Program.h"
#include "Target/Ascend/Isa/Region.h"

namespace ptoc::isa {

/// A tile with the values of its registers.
struct BoundTile {
  const Tile *tile;
  int64_t rows, cols; ///< Valid.
  int64_t address;

  DType type() const { return tile->type; }
  int64_t elementBytes() const { return sizeOf(tile->type); }
  int64_t lines() const { return tile->linesAreColumns() ? cols : rows; }
  int64_t lineLength() const { return tile->linesAreColumns() ? rows : cols; }
  int64_t lineCapacity() const { return tile->linesAreColumns() ? tile->cols : tile->rows; }
  /// In UB: the bytes from one row to the next.
  int64_t rowPitch() const { return tile->cols * elementBytes(); }
};

struct BoundGm {
  struct Axis {
    int64_t extent, stride;
  };
  int64_t offset;
  std::array<Axis, MaxGmAxes> axes; ///< Leading axes that the operand lacks have extent 1.

  /// Calls `visit` with the offset, in elements, of each DMA: each run of the last axis.
  template <class Visitor>
  void forEachDma(Visitor visit) const {
    for (int64_t i = 0; i < axes[0].extent; ++i)
      for (int64_t j = 0; j < axes[1].extent; ++j)
        for (int64_t k = 0; k < axes[2].extent; ++k)
          visit(offset + i * axes[0].stride + j * axes[1].stride + k * axes[2].stride);
  }
};

/// One issue of a verified instruction, with the values of its registers.
struct Operation {
  Operation(const Block &block, const Instr &instr, const int64_t *registers);

  const BoundTile &main() const { return tiles[form->main]; }
  bool usesGm() const { return form->readsGm || form->writesGm; }
  /// The contiguous runs of GM that a copy moves, and the elements of each.
  int64_t gmRuns() const { return main().rows * main().cols / gmRunLength(); }
  int64_t gmRunLength() const {
    return info->form == Form::LoadPanels ? main().rows * BlockBytes / main().elementBytes()
                                          : main().lineLength();
  }

  const Instr *instr;
  const InstrInfo *info;
  const FormInfo *form;
  std::array<BoundTile, MaxTiles> tiles;
  std::array<int64_t, MaxScalars> scalars;
  BoundGm gm;
};

/// Which limit of the device the values break; empty if none. What follows is for operations that break none.
std::string findViolation(const Machine &machine, const Operation &operation);

/// The bytes of its memory that a tile operand may read or write.
Region footprintOf(const Operation &operation, int operand);
/// The bytes of its buffer that one DMA moves. `offset` is one that `BoundGm::forEachDma` gives.
Region dmaOf(const Operation &operation, int64_t offset);

/// For an extraction of scales: the rows and the columns that it takes.
std::pair<int64_t, int64_t> scalesTakenBy(const Operation &operation);

/// In cycles. The head is paid when the pipe was empty, and the tail when it drains.
struct Cost {
  int64_t head, busy, tail;
};
Cost costOf(const Machine &machine, const Operation &operation);

/// What the rows and the columns of a tile's capacity are multiples of.
std::pair<int64_t, int64_t> granuleOf(const Tile &tile);
/// The same for the capacities and offsets of an extraction from L1.
std::pair<int64_t, int64_t> extractionGranule(const Tile &destination, const Tile &source);

} // namespace ptoc::isa
