#include "Target/Ascend/Isa/HeaderFaults.h"

namespace ptoc::isa {
namespace {

/// The most that an 8-bit field holds: a number of repeats, or the blocks from one repeat to the next.
constexpr int64_t MaxByteField = 255;

int64_t pitchOf(const Tile &tile) { return tile.cols * sizeOf(tile.type); }

/// Whether one intrinsic can run down the tile, with a repeat for each row.
bool hasRepeatPerRow(const Tile &tile) {
  return tile.rows <= MaxByteField && pitchOf(tile) <= MaxByteField * BlockBytes;
}

} // namespace

bool needsDynamicColumns(const Block &block, const Instr &instr) {
  if (!(infoOf(instr.op).traits & ByteFields))
    return false;
  const Tile &d = block.tiles[instr.tiles[0]], &a = block.tiles[instr.tiles[1]];
  return d.rows > 1 && std::max(pitchOf(d), pitchOf(a)) > MaxByteField * BlockBytes;
}

std::optional<int64_t> stripRowsFor(const Block &block, const Instr &instr) {
  const InstrInfo &info = infoOf(instr.op);
  // The headers' loop over two sources calls an ambiguous overload if it has too many rows of a dynamic
  // width. TANDS and TORS fill their destination, and then take it for the second source.
  const bool hasTwoSources = info.form == Form::Binary || info.form == Form::BinaryTmp ||
                             info.arith == Arith::And || info.arith == Arith::Or;
  if (!hasTwoSources && !(info.traits & ByteFields))
    return std::nullopt;
  const Tile &d = block.tiles[instr.tiles[0]];
  if (d.rows <= MaxByteField || (hasTwoSources && block.constantIn(d.validCols) == d.cols))
    return std::nullopt;
  return ceilDiv(d.rows, ceilDiv(d.rows, MaxByteField));
}

std::optional<DType> standInTypeFor(TargetKind target, Opcode op, DType type) {
  if (target == TargetKind::A5 && op == Opcode::SelectS && type == DType::BF16)
    return DType::I16;
  if (target == TargetKind::A5 && op == Opcode::Move && type == DType::I64)
    return DType::I32;
  return std::nullopt;
}

std::string findNarrowing(const Block &block, const Instr &instr) {
  const Form form = infoOf(instr.op).form;
  const bool hasOneSource = form == Form::Unary || form == Form::WithScalar || form == Form::ScalarFirst;
  if (!hasOneSource && form != Form::Binary && form != Form::BinaryTmp)
    return {};
  const Tile &d = block.tiles[instr.tiles[0]], &a = block.tiles[instr.tiles[1]];
  if (d.rows == 1 && a.rows == 1)
    return {};
  if (std::min(pitchOf(d), pitchOf(a)) > MaxByteField * RepeatBytes)
    return "the headers count the repeats of a row in 8 bits, so a tile with several rows has at most " +
           std::to_string(MaxByteField * RepeatBytes) + " bytes in each";
  if (hasOneSource && (d.rows != a.rows || d.cols != a.cols) && !(hasRepeatPerRow(d) && hasRepeatPerRow(a)))
    return "the capacities must be equal if one has over 255 rows or a pitch of over 255 blocks, or the "
           "headers may skip the start of each row";
  return {};
}

} // namespace ptoc::isa
