#include "Target/Ascend/Emulator/Lanes.h"

#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>

namespace ptoc::emu {

using isa::BlockBytes;

Lanes::Lanes(Call &call, int64_t givenRepeats, int64_t widestBytes)
    : call(call), width(isa::RepeatBytes / widestBytes) {
  const bool isCounting = known(call.core.registers.isCounting, "set_mask_norm");
  const auto [low, high] = known(call.core.registers.mask, "set_vector_mask");
  if (isCounting && (high != 0 || low > UINT32_MAX))
    throw Fault{"the mask counts elements, but holds no count"};
  if (isCounting || (low & high) == UINT64_MAX)
    picks = {{0, width}};
  else
    for (int64_t lane = 0; lane < width; ++lane) {
      if (((lane < 64 ? low : high) >> lane % 64 & 1) == 0)
        continue;
      if (picks.empty() || picks.back().end != lane)
        picks.push_back({lane, lane});
      ++picks.back().end;
    }
  if (picks.empty())
    throw Fault{"the mask picks no lane"};
  for (ByteRange pick : picks)
    perRepeat += pick.end - pick.begin;
  total = isCounting ? static_cast<int64_t>(low) : givenRepeats * perRepeat;
  repeatCount = ceilDiv(total, perRepeat);
  if (total * widestBytes > UINT32_MAX / isa::RepeatBytes)
    throw Fault{"the mask counts " + std::to_string(total) + " elements, which is far more than UB holds"};
}

void Lanes::requireNoGaps() const {
  if (picks.size() != 1 || picks[0].begin != 0 || (perRepeat != width && repeatCount > 1))
    notEmulated("a mask with gaps");
}

bool Lanes::isContiguous(const Operand &operand) const {
  return perRepeat == width && operand.blockStride == 1 &&
         (repeatCount == 1 || operand.repeatStride * BlockBytes == width * operand.elementBytes);
}

void Lanes::forEachRun(const Operand &operand, auto visit) const {
  const int64_t size = operand.elementBytes;
  if (isContiguous(operand))
    return visit(0, total * size);
  for (int64_t repeat = 0, left = total * size; repeat < repeatCount; ++repeat)
    for (ByteRange pick : picks)
      for (int64_t at = pick.begin * size, length = 0; at < pick.end * size && left > 0; at += length) {
        length = std::min(pick.end * size - at, left);
        if (operand.blockStride != 1)
          length = std::min(length, BlockBytes - at % BlockBytes);
        const int64_t block = repeat * operand.repeatStride + at / BlockBytes * operand.blockStride;
        visit(block * BlockBytes + at % BlockBytes, length);
        left -= length;
      }
}

std::byte *Lanes::room(int slot, int64_t elementBytes) const {
  std::vector<std::byte> &spare = call.core.spare[slot];
  spare.resize(std::max<size_t>(spare.size(), total * elementBytes));
  return spare.data();
}

const std::byte *Lanes::read(const Operand &operand, int slot, bool mayOverhang) const {
  const auto bytesAt = [&](int64_t offset, int64_t length) -> const std::byte * {
    return mayOverhang ? call.memories.peek(operand.pointer, offset, length)
                       : call.memories.touch(operand.pointer, offset, length);
  };
  if (isContiguous(operand))
    return bytesAt(0, total * operand.elementBytes);
  std::byte *elements = room(slot, operand.elementBytes), *next = elements;
  forEachRun(operand, [&](int64_t offset, int64_t length) {
    next = std::copy_n(bytesAt(offset, length), length, next);
  });
  return elements;
}

const std::byte *Lanes::repeated(int argument, DType type, int slot) const {
  if (call.typeOf(argument) != type && (isFloat(type) || isFloat(call.typeOf(argument))))
    notEmulated("a scalar of another type than the elements");
  std::byte *elements = room(slot, sizeOf(type));
  sim::fillLine(type, elements, reinterpret_cast<const std::byte *>(&call.words[argument]), total);
  return elements;
}

void Lanes::write(const Operand &operand, const std::byte *elements) const {
  if (repeatCount > 1 && operand.repeatStride == 0)
    throw Fault{"its dstRepeatStride is 0, so all " + std::to_string(repeatCount) +
                " repeats write the same bytes"};
  forEachRun(operand, [&](int64_t offset, int64_t length) {
    std::memmove(call.memories.touch(operand.pointer, offset, length), elements, length);
    elements += length;
  });
}

} // namespace ptoc::emu
