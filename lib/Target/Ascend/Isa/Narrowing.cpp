#include "Target/Ascend/Isa/Narrowing.h"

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
  return d.rows > 1 && !(hasRepeatPerRow(d) && hasRepeatPerRow(a));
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
