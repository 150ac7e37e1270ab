#include "Target/Ascend/Simulator/PoisonTracker.h"

#include "Target/Ascend/Simulator/Fault.h"

namespace ptoc::sim {
namespace {

using namespace isa;

/// Such instructions also copy, and combine masks, through aliases of a wider type.
bool keepsBytesApart(const InstrInfo &info) {
  return info.form == Form::Move || setOf(info.arith) & setOf(Arith::And, Arith::Or, Arith::Xor, Arith::Not);
}

Marks elementOf(const Marks &marks, const Operation &operation) {
  const int64_t pitch = operation.main().tile->cols;
  return marks.window(operation.scalars[0] / pitch, operation.scalars[0] % pitch, 1, 1);
}

/// One poisoned scale is taken to spoil the whole operand.
void spreadFromScales(const Operation &operation, const OperandMarks &marks) {
  const auto [rows, cols] = scalesTakenBy(operation);
  Mark worst = 0;
  for (int64_t r = 0; r < rows; ++r)
    for (int64_t c = 0; c < cols; ++c)
      worst = std::max(worst, marks[1].get(operation.scalars[0] + r, operation.scalars[1] + c));
  for (int64_t r = 0; r < marks[0].rows && worst != 0; ++r)
    for (int64_t c = 0; c < marks[0].cols; ++c)
      marks[0].set(r, c, worst);
}

} // namespace

void PoisonTracker::reset(const Block &next) {
  block = &next;
  origins.clear();
  maskLanes.reset();
  beginTrip(true);
  for (Bank &bank : banks)
    std::fill_n(bank.marks.begin(), std::exchange(bank.dirtyEnd, 0), Mark{Unwritten});
}

void PoisonTracker::beginTrip(bool isFirst) {
  for (Bank &bank : banks) {
    const auto blocks = std::span(bank.isOfTrip).first(ceilDiv(bank.dirtyEnd, BlockBytes));
    for (size_t i = 0; i < blocks.size() && !isFirst; ++i)
      if (blocks[i])
        std::memset(&bank.marks[i * BlockBytes], Stale, BlockBytes);
    std::ranges::fill(blocks, 0);
  }
}

void PoisonTracker::noteWrites(const Operation &operation) {
  for (int i = 0; i < operation.form->tileCount; ++i) {
    if (operation.form->tiles[i].role == Role::Read)
      continue;
    const Region footprint = footprintOf(operation, i);
    if (operation.form->tiles[i].memory == Memory::UB)
      maskLanes.forget(footprint);
    const auto blocks = bankOf(operation.form->tiles[i].memory).isOfTrip.begin();
    std::fill(blocks + footprint.start / BlockBytes, blocks + ceilDiv(footprint.end(), BlockBytes), 1);
  }
}

PoisonTracker::Bank &PoisonTracker::bankOf(Memory memory) {
  Bank &bank = banks[static_cast<int>(memory)];
  bank.marks.resize(machine.bytesOf(memory), Unwritten);
  bank.isOfTrip.resize(machine.bytesOf(memory) / BlockBytes);
  return bank;
}

OperandMarks PoisonTracker::marksOf(const Operation &operation) {
  OperandMarks marks;
  for (int i = 0; i < operation.form->tileCount; ++i) {
    const BoundTile &tile = operation.tiles[i];
    Bank &bank = bankOf(tile.tile->memory);
    bank.dirtyEnd = std::max(bank.dirtyEnd, tile.address + tile.tile->bytes());
    marks[i] = Marks(bank.marks.data(), tile);
    if (keepsBytesApart(*operation.info))
      marks[i] = marks[i].bytewise();
  }
  const auto capacityOf = [&](int i) {
    return marks[i].window(0, 0, operation.tiles[i].tile->rows, operation.tiles[i].tile->cols);
  };
  switch (operation.info->form) {
  case Form::ExtractLeft:
  case Form::ExtractRight:
    marks[1] = marks[1].window(operation.scalars[0], operation.scalars[1], marks[0].rows, marks[0].cols);
    break;
  case Form::Gather: marks[1] = capacityOf(1); break;
  case Form::GetValue:
  case Form::SetValue: marks[0] = elementOf(marks[0], operation); break;
  default: break;
  }
  return marks;
}

Mark PoisonTracker::markFor(Origin origin) {
  const auto index = std::ranges::find(origins, origin) - origins.begin();
  if (FirstOrigin + index > UINT8_MAX)
    return Untraced;
  if (index == std::ssize(origins))
    origins.push_back(origin);
  return FirstOrigin + index;
}

std::string PoisonTracker::explain(const Origin &origin) const {
  const Instr &instr = *origin.instr;
  if (origin.clobbers)
    return "which come from scratch or padding that " + describe(instr) + " clobbered";
  const std::string source = formOf(instr.op).readsGm
                                 ? "the temporary '" + block->buffers[instr.gm.buffer] + "'"
                                 : std::string(nameOf(block->tiles[instr.tiles[1]].memory));
  return "which come from bytes of " + source + " that " + describe(instr) +
         " read before anything wrote them";
}

void PoisonTracker::requireClean(const Operation &operation, const Marks &marks, const char *verb) {
  const std::span<const Mark> poison = marks.findPoison();
  if (poison.empty())
    return;
  const Memory memory = operation.main().tile->memory;
  const int64_t first = poison.data() - bankOf(memory).marks.data();
  const std::string what = std::string("it ") + verb + " poison: bytes " +
                           formatRange({first, first + std::ssize(poison)}) + " of " +
                           std::string(nameOf(memory));
  if (poison[0] == Stale)
    throw Fault{operation.instr, what + ", which come from what an earlier trip of the grid left on chip"};
  if (poison[0] < FirstOrigin)
    throw Fault{operation.instr, poison[0] == Unwritten ? what + ", which nothing has written" : what};
  const Origin &origin = origins[poison[0] - FirstOrigin];
  throw Fault{operation.instr, what + ", " + explain(origin), origin.instr};
}

bool PoisonTracker::load(const Operation &operation, Temporary &temporary) {
  bool isWritten = true;
  operation.gm.forEachDma(
      [&](int64_t offset) { isWritten &= temporary.isWritten(dmaOf(operation, offset)); });
  if (isWritten)
    return false;

  const BoundTile &tile = operation.main();
  const int64_t size = tile.elementBytes();
  result.resize(tile.rows * tile.cols);
  const auto placeOf = [&](int64_t run, int64_t i) {
    if (const int64_t width = BlockBytes / size; operation.info->form == Form::LoadPanels)
      return i / width * tile.cols + run * width + i % width;
    return tile.tile->linesAreColumns() ? i * tile.cols + run : run * tile.cols + i;
  };
  int64_t line = 0;
  operation.gm.forEachDma([&](int64_t offset) {
    const Region dma = dmaOf(operation, offset);
    for (int64_t run = 0; run < dma.lines; ++run, ++line)
      for (int64_t i = 0; i < operation.gmRunLength(); ++i)
        result[placeOf(line, i)] =
            temporary.isWritten({dma.start + run * dma.pitch + i * size, size}) ? Clean : Unwritten;
  });
  return true;
}

bool PoisonTracker::compute(const Operation &operation, const OperandMarks &marks) {
  if (maskLanes.hasAnyFor(operation)) {
    spreadPoison(operation, marks, datapath.baseOf(Memory::UB), result);
    maskLanes.apply(operation, result);
    return true;
  }
  for (int i = 0; i < operation.form->tileCount; ++i) {
    const bool isRead =
        operation.form->tiles[i].role == Role::Read || operation.info->form == Form::MatmulAcc;
    if (isRead && !marks[i].findPoison().empty()) {
      spreadPoison(operation, marks, datapath.baseOf(Memory::UB), result);
      return true;
    }
  }
  return false;
}

void PoisonTracker::clobber(const Operation &operation) {
  for (int i = 0; i < operation.form->tileCount; ++i) {
    const BoundTile &tile = operation.tiles[i];
    const OperandInfo &info = operation.form->tiles[i];
    if (info.role != Role::Write && info.role != Role::Scratch)
      continue;
    const Region footprint = footprintOf(operation, i);
    if (info.role == Role::Write &&
        footprint.lines * footprint.lineBytes == tile.rows * tile.cols * tile.elementBytes())
      continue;
    Mark *first = bankOf(info.memory).marks.data() + footprint.start;
    const Mark mark = markFor({operation.instr, true});
    for (int64_t line = 0; line < footprint.lines; ++line)
      std::memset(first + line * footprint.pitch, mark, footprint.lineBytes);
  }
}

void PoisonTracker::write(const Operation &operation, const Marks &destination, bool hasPoison) {
  if (!hasPoison)
    return destination.clear();
  if (std::ranges::count(result, Unwritten) > 0)
    std::ranges::replace(result, Mark{Unwritten}, markFor({operation.instr, false}));
  for (int64_t r = 0; r < destination.rows; ++r)
    for (int64_t c = 0; c < destination.cols; ++c)
      destination.set(r, c, result[r * destination.cols + c]);
}

void PoisonTracker::observe(const Operation &operation, Temporary *temporary) {
  const OperandMarks marks = marksOf(operation);
  noteWrites(operation);
  if (operation.info->form == Form::GetValue)
    return requireClean(operation, marks[0], "reads");
  if (extractsScales(operation.info->form))
    return spreadFromScales(operation, marks);
  if (operation.form->writesGm) {
    requireClean(operation, marks[0], "stores");
    if (temporary)
      operation.gm.forEachDma([&](int64_t offset) { temporary->markWritten(dmaOf(operation, offset)); });
  } else {
    const bool hasPoison = temporary ? load(operation, *temporary) : compute(operation, marks);
    clobber(operation);
    write(operation, marks[0], hasPoison);
    if (hasPoison && (operation.info->form == Form::Compare || operation.info->form == Form::CompareS))
      maskLanes.record(operation, marks);
  }
}

} // namespace ptoc::sim
