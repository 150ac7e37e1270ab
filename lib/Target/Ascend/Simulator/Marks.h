#pragma once

#include "Target/Ascend/Simulator/Datapath.h"

#include <cstring>
#include <functional>
#include <utility>

namespace ptoc::sim {

/// Of one on-chip byte: 0 if it has a meaning, and otherwise why it is poison.
using Mark = uint8_t;

/// The marks of a tile's valid elements, in any layout.
class Marks {
public:
  Marks() = default;
  /// `memory` has a mark for each byte of the tile's memory.
  Marks(Mark *memory, const isa::BoundTile &tile)
      : rows(tile.rows), cols(tile.cols), size(tile.elementBytes()), start(memory + tile.address),
        pitch(tile.tile->layout == isa::Layout::Fractal ? packedCols(tile) * size : tile.rowPitch()),
        panel(tile.tile->memory == isa::Memory::L1 ? tile.lineCapacity() * isa::BlockBytes : 0),
        linesAreColumns(tile.tile->linesAreColumns()) {}

  /// In L1, it starts at a block.
  Marks window(int64_t row, int64_t col, int64_t height, int64_t width) const {
    Marks part = *this;
    part.start = at(row, col);
    part.rows = height;
    part.cols = width;
    return part;
  }
  /// For a row-major tile: each byte as an element.
  Marks bytewise() const {
    Marks bytes = *this;
    bytes.cols *= std::exchange(bytes.size, 1);
    return bytes;
  }

  Mark get(int64_t row, int64_t col) const {
    const Mark *first = at(row, col);
    return *std::max_element(first, first + size);
  }
  void set(int64_t row, int64_t col, Mark mark) const { std::memset(at(row, col), mark, size); }
  void clear() const {
    forEachRun([](Mark *run, int64_t length) { std::memset(run, 0, length); });
  }

  /// The first poison, and what follows it with the same mark. Empty if there is none.
  std::span<const Mark> findPoison() const {
    std::span<const Mark> found;
    forEachRun([&](const Mark *run, int64_t length) {
      if (!found.empty() || (*run == 0 && std::memcmp(run, run + 1, length - 1) == 0))
        return;
      const Mark *first = std::find_if(run, run + length, std::identity());
      found = {first, std::find_if(first, run + length, [&](Mark mark) { return mark != *first; })};
    });
    return found;
  }

  int64_t rows = 0, cols = 0;

private:
  Mark *at(int64_t row, int64_t col) const {
    const int64_t line = linesAreColumns ? col : row, byte = (linesAreColumns ? row : col) * size;
    if (panel == 0)
      return start + line * pitch + byte;
    return start + byte / isa::BlockBytes * panel + line * isa::BlockBytes + byte % isa::BlockBytes;
  }

  void forEachRun(auto visit) const {
    const int64_t lines = linesAreColumns ? cols : rows, lineBytes = (linesAreColumns ? rows : cols) * size;
    const auto visitLines = [&](Mark *first, int64_t length, int64_t step) {
      if (length == step)
        return visit(first, lines * length);
      for (int64_t line = 0; line < lines; ++line)
        visit(first + line * step, length);
    };
    if (panel == 0)
      return visitLines(start, lineBytes, pitch);
    for (int64_t byte = 0; byte < lineBytes; byte += isa::BlockBytes)
      visitLines(start + byte / isa::BlockBytes * panel, std::min(isa::BlockBytes, lineBytes - byte),
                 isa::BlockBytes);
  }

  int64_t size = 0;
  Mark *start = nullptr;
  int64_t pitch = 0, panel = 0; ///< An L1 tile is a series of panels, each with one block of every line.
  bool linesAreColumns = false;
};

} // namespace ptoc::sim
