#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/TileChoice.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

constexpr int64_t MostElements =
    16384; ///< One input and one output, with two slots each, already overflow UB in f32.
constexpr int64_t FewestElements = 2048; ///< Below this, the start-up of each instruction outweighs its work.
constexpr int64_t LongRun = 512, ShortRun = 128, LongestWholeRow = 2048;
constexpr int64_t LongestResidentRow = 32768, FewRows = 16;
/// The rows of a tile are added one after another, and a longer sum would drift.
constexpr int64_t MostSweptRows = 512;

/// How a block uses UB: with everything that makes it fast, or with the least that makes it run.
enum class Budget : uint8_t { Pipelined, Least };

/// `partition` may turn any fill value into an argument, which can take a longer formula.
void forgetConstants(Function &function) {
  walk(function.body, [&](Op &op) {
    if (op.kind == OpKind::Full)
      op.set(attr::value(function.newVariable("value", {.isFloat = isFloat(op.result->type.dtype)})));
  });
}

/// Lowers each grid of a sketch as if it were a block; gives the most UB that any takes.
int64_t lowerOnTrial(Function &sketch, Budget budget) {
  assignMemory(sketch);
  Region grids;
  walk(sketch.body, [&](Op &op) {
    if (op.kind == OpKind::Grid)
      grids.push_back(&op);
  });
  sketch.core = Core::Vector;
  int64_t most = 0;
  for (Op *grid : grids) {
    sketch.body.clear();
    Op *loop = Builder(sketch, sketch.body).loop("trip", 0, GridOp(grid).count());
    loop->set(attr::independent(true));
    loop->variable = grid->variable;
    loop->body() = grid->body();
    legalize(sketch);
    selectInstructions(sketch);
    if (budget == Budget::Pipelined) {
      hoistAllInvariants(sketch);
      doubleBufferAll(sketch);
    }
    most = std::max(most, bytesNeeded(sketch, isa::Memory::UB));
  }
  return most;
}

class TileChooser {
public:
  TileChooser(const VectorWork &work, const isa::Machine &machine)
      : work(work), room(machine.usableBytesOf(isa::Memory::UB)), rows(plannedSize(work.rows)),
        cols(plannedSize(work.cols)),
        share(ceilDiv(plannedSize(work.outer) * rows * cols, machine.vectorCores)) {
    for (const Op *op : work.nest.body()) {
      if (!op->has(trait::Strided))
        continue;
      const llvm::ArrayRef<Sym> strides = StridedOp(op).strides().take_back(2);
      const Type &type = (op->result ? op->result : op->operands[0])->type;
      granule = std::max(granule, isa::BlockBytes / sizeOf(type.dtype));
      transposes |= strides[0] == 1 && strides[1] != 1 && strides[1] != 0 && type.shape.back() != 1;
      packsColumns |= strides[0] == 1 && strides[1] == work.rows && rows > 1 && rows <= FewRows &&
                      cols >= LongRun / 2 && !op->has(trait::Indexed);
    }
  }

  VectorTile adjust(VectorTile hint) const {
    return shrinkToFit({hint.rows, std::min(cols, roundUp(hint.cols, granule))}, Budget::Least);
  }

  std::vector<VectorTile> choose() const {
    if (packsColumns)
      return {shrinkToFit(withWholeColumns(), Budget::Pipelined)};
    if (work.sweep != VectorWork::Sweep::Cols)
      return {shrinkToFit(work.sweep == VectorWork::Sweep::Rows ? forColumnSweep() : forIndependentElements(),
                          Budget::Pipelined)};
    // A row that stays on chip is read once. Short rows need many to a tile, so a dynamic length gets a
    // choice.
    std::vector<VectorTile> tiles;
    for (int64_t length : {ShortRun, 8 * ShortRun})
      if (const auto tile =
              !work.cols.isConstant() && length * 2 < cols ? withWholeRows(length) : std::nullopt)
        tiles.push_back(*tile);
    const auto resident = cols <= LongestResidentRow ? withWholeRows(cols) : std::nullopt;
    const VectorTile longest =
        resident ? *resident : shrinkToFit({1, std::min(cols, MostElements)}, Budget::Pipelined);
    if (const int64_t half = longest.cols / 2 / ShortRun * ShortRun;
        !work.cols.isConstant() && longest.rows == 1 && half >= LongestWholeRow && rows > 1)
      if (const std::optional<VectorTile> pair = withWholeRows(half); pair && pair->rows > 1)
        tiles.push_back(*pair);
    tiles.push_back(longest);
    llvm::erase_if(tiles,
                   [last = tiles.back()](VectorTile tile) { return tile.cols >= last.cols && tile != last; });
    return tiles;
  }

private:
  int64_t wantedElements() const { return std::clamp(share, FewestElements, MostElements); }
  int64_t rowsUpTo(int64_t most) const { return evenPiece(rows, std::min(most, isa::MaxDmaLines), 1); }
  int64_t colsUpTo(int64_t most) const {
    return cols <= most ? cols : evenPiece(cols, most, most >= ShortRun ? ShortRun / 2 : granule);
  }

  VectorTile forIndependentElements() const {
    const int64_t run = transposes ? ShortRun / 2 : work.cols.isConstant() ? LongestWholeRow : LongRun;
    const int64_t length = colsUpTo(std::max(run, wantedElements() / rows));
    return {rowsUpTo(wantedElements() / length), length};
  }

  VectorTile withWholeColumns() const {
    // Each task first finds the positions of a whole tile, which a few columns would not repay.
    const bool mayBeFew = !work.cols.isConstant() && work.cols.divisor() < ShortRun;
    const int64_t elements = work.sweep == VectorWork::Sweep::Cols ? MostElements
                             : mayBeFew                            ? 2 * FewestElements
                                                                   : wantedElements();
    return {rows, colsUpTo(elements / rows)};
  }

  /// One core walks all the rows, so only the columns give parallelism.
  VectorTile forColumnSweep() const {
    const int64_t length =
        colsUpTo(std::clamp(share / rows, ShortRun, std::max(LongRun, MostElements / rows)));
    return {rowsUpTo(std::min(MostElements / length, MostSweptRows)), length};
  }

  std::optional<VectorTile> withWholeRows(int64_t length) const {
    for (VectorTile tile{rowsUpTo(wantedElements() / length), length};;) {
      const int64_t bytes = bytesFor(tile, Budget::Pipelined, true);
      // Reading a row once is worth more than overlapping it with the next.
      if (bytes <= room || (tile.rows == 1 && bytesFor(tile, Budget::Least, true) <= room))
        return tile;
      if (tile.rows == 1)
        return std::nullopt;
      tile.rows = rowsUpTo(tile.rows * room / bytes);
    }
  }

  VectorTile shrinkToFit(VectorTile tile, Budget budget) const {
    tile = {std::min(tile.rows, isa::MaxDmaLines), std::min(tile.cols, room)};
    for (int64_t bytes = 0;
         (bytes = bytesFor(tile, budget, provablyLessOrEqual(work.cols, tile.cols))) > room;) {
      if (tile.rows > 1 && !(transposes && tile.cols > std::max(tile.rows, granule)))
        tile.rows = rowsUpTo(tile.rows * room / bytes);
      else if (tile.cols > granule)
        tile.cols = colsUpTo(tile.cols * room / bytes);
      else
        throw Error(diagnose(work.nest.location, ErrorCode::IllegalBlock,
                             "even the smallest tile of this nest overflows UB"));
    }
    return tile;
  }

  /// Never less than what the block can take once its optional passes have given way.
  int64_t bytesFor(VectorTile tile, Budget budget, bool spansColumns) const {
    const int64_t bytes = lowerOnTrial(*work.sketch(tile, spansColumns), budget);
    if (bytes > room)
      return bytes;
    const std::unique_ptr<Function> general = work.sketch(tile, spansColumns);
    forgetConstants(*general);
    return std::max(bytes, lowerOnTrial(*general, Budget::Least));
  }

  const VectorWork &work;
  int64_t room, rows, cols;
  int64_t share;       ///< The elements for each core.
  int64_t granule = 1; ///< The columns that make a whole block in every tile that is copied.
  bool transposes = false;
  bool packsColumns = false; ///< A tile with all of the few rows is one run of memory.
};

} // namespace

std::vector<VectorTile> chooseVectorTiles(const VectorWork &work, std::optional<VectorTile> hint,
                                          const isa::Machine &machine) {
  const TileChooser chooser(work, machine);
  return hint ? std::vector{chooser.adjust(*hint)} : chooser.choose();
}

} // namespace ptoc::ascend
