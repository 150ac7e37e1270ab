#include "Target/Ascend/Simulator/Datapath.h"

#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>
#include <utility>

namespace ptoc::sim {
namespace {

using namespace isa;

void copyVec(const Step &step) {
  const BoundTile &tile = step.main();
  const int64_t size = tile.elementBytes(), lineBytes = tile.lineLength() * size;
  const BoundGm::Axis dma = step.gm.axes.back();
  std::byte *line = step.data[0];
  step.gm.forEachDma([&](int64_t offset) {
    for (int64_t i = 0; i < dma.extent; ++i, line += tile.rowPitch()) {
      std::byte *inGm = step.buffer + (offset + i * dma.stride) * size;
      if (step.form->readsGm)
        std::memcpy(line, inGm, lineBytes);
      else
        std::memcpy(inGm, line, lineBytes);
    }
  });
}

int64_t runScalarUnit(const Step &step) {
  const DType type = step.main().type();
  const auto element = [&](int64_t index) { return step.data[0] + index * sizeOf(type); };
  if (step.info->form == Form::GetValue)
    return loadWord(type, element(step.scalars[0]));
  if (step.info->form == Form::SetValue)
    storeWord(type, element(step.scalars[0]), step.scalars[1]);
  else
    for (int64_t i = 0; i < step.main().cols; ++i)
      storeWord(type, element(i), applyScalar(ScalarOp::Add, step.scalars[0], i));
  return 0;
}

/// Poisons what an operand of a UB instruction may clobber beyond its valid elements.
void poisonClobbered(const Step &step, int operand, const Region &footprint) {
  const BoundTile &tile = step.tiles[operand];
  const OperandInfo &info = step.form->tiles[operand];
  if (info.role == Role::Scratch)
    return poison(step.data[operand], footprint.lineBytes, step.pattern);
  const int64_t validBytes = tile.lineLength() * tile.elementBytes();
  const int64_t touchedBytes = footprint.lines * footprint.lineBytes / tile.lines();
  if (info.role == Role::Write && touchedBytes > validBytes)
    for (int64_t line = 0; line < tile.lines(); ++line)
      poison(step.row(operand, line) + validBytes, touchedBytes - validBytes, step.pattern);
}

} // namespace

void Datapath::reset(uint16_t poisonPattern) {
  if (std::exchange(pattern, poisonPattern) != poisonPattern)
    banks = {};
  for (Bank &bank : banks)
    if (bank.dirtyEnd > 0)
      poison(bank.bytes.data(), std::exchange(bank.dirtyEnd, 0), pattern);
}

std::byte *Datapath::baseOf(Memory memory) {
  std::vector<std::byte> &bytes = banks[static_cast<int>(memory)].bytes;
  if (bytes.empty()) {
    bytes.resize(machine.bytesOf(memory));
    poison(bytes.data(), std::ssize(bytes), pattern);
  }
  return bytes.data();
}

int64_t Datapath::execute(const Operation &operation, std::byte *buffer) {
  Step step{operation, {}, buffer, work, pattern, scales};
  for (int i = 0; i < step.form->tileCount; ++i)
    step.data[i] = baseOf(step.tiles[i].tile->memory) + step.tiles[i].address;

  const Memory memory = step.tiles[0].tile->memory;
  int64_t result = 0;
  if (memory != Memory::UB)
    runCubeUnit(step);
  else if (step.usesGm())
    copyVec(step);
  else if (step.info->pipe == Pipe::S)
    result = runScalarUnit(step);
  else
    runVectorUnit(step);

  for (int i = 0; i < step.form->tileCount; ++i) {
    if (step.form->tiles[i].role == Role::Read)
      continue;
    const Region footprint = footprintOf(step, i);
    int64_t &dirtyEnd = banks[static_cast<int>(memory)].dirtyEnd;
    dirtyEnd = std::max(dirtyEnd, footprint.end());
    if (memory == Memory::UB)
      poisonClobbered(step, i, footprint);
  }
  return result;
}

} // namespace ptoc::sim
