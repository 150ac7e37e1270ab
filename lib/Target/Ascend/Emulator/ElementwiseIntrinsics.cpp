// The vector intrinsics in which each lane stands alone. The arithmetic is the built-in simulator's.
#include "Target/Ascend/Emulator/Lanes.h"
#include "Target/Ascend/Simulator/Kernels.h"

namespace ptoc::emu {
namespace {

using isa::Arith, isa::CompareMode, isa::Pipe, isa::RoundMode, isa::setOf;

constexpr uint32_t Floats = setOf(DType::F32, DType::F16), Words = setOf(DType::I16, DType::I32);
constexpr uint32_t Numbers = Floats | Words, Bits = setOf(DType::I16), Movable = Numbers | setOf(DType::BF16);

/// The first arguments are the destination, the tile operands and perhaps a scalar. Then come the repeats,
/// the block stride of each pointer, and the repeat stride of each.
struct Shape {
  int pointers, repeat;
  const char *fields;

  Operand operand(const Call &call, int argument) const {
    return {argument == 0 ? call.ubDestination(0) : call.ubSource(argument), sizeOf(call.typeOf(argument)),
            call[repeat + 1 + argument], call[repeat + 1 + pointers + argument]};
  }
};
constexpr Shape Binary{3, 3,
                       "dst src0 src1 repeat:8 dstBlockStride:8 src0BlockStride:8 src1BlockStride:8 "
                       "dstRepeatStride:8 src0RepeatStride:8 src1RepeatStride:8"};
constexpr Shape WithScalar{
    2, 3,
    "dst src scalar repeat:8 dstBlockStride:16 srcBlockStride:16 dstRepeatStride:16 srcRepeatStride:16"};
constexpr Shape Unary{
    2, 2, "dst src repeat:8 dstBlockStride:16 srcBlockStride:16 dstRepeatStride:16 srcRepeatStride:16"};

/// The second source: a tile, a scalar, or for want of either the first again.
const std::byte *secondOf(const Call &call, const Shape &shape, const Lanes &lanes, const std::byte *first,
                          bool mayOverhang = false) {
  if (shape.pointers == 3)
    return lanes.read(shape.operand(call, 2), 2, mayOverhang);
  return shape.repeat == 3 ? lanes.repeated(2, call.typeOf(1), 2) : first;
}

void combine(Call &call, const Shape &shape, Arith arith, uint32_t types) {
  const DType type = call.typeOf(0, types);
  const Lanes lanes(call, call[shape.repeat], sizeOf(type));
  if (lanes.count() == 0)
    return;
  const std::byte *a = lanes.read(shape.operand(call, 1), 1);
  std::byte *d = lanes.room(0, sizeOf(type));
  if (arith != Arith::None)
    sim::combineLine(arith, type, d, a, secondOf(call, shape, lanes, a), lanes.count());
  lanes.write(shape.operand(call, 0), arith == Arith::None ? a : d);
}

void duplicate(Call &call) {
  const DType type = call.typeOf(0, Movable);
  if (const Lanes lanes(call, call[2], sizeOf(type)); lanes.count() > 0)
    lanes.write(Unary.operand(call, 0), lanes.repeated(1, type, 0));
}

void convert(Call &call, DType from, DType to, RoundMode round) {
  constexpr int WrappingBit = 59;
  const bool saturates = (call.core.registers.control >> WrappingBit & 1) == 0;
  if (!saturates && isFloat(from) && !isFloat(to))
    notEmulated("a conversion to integers that does not saturate");
  const Lanes lanes(call, call[2],
                    std::max(sizeOf(call.typeOf(0, setOf(to))), sizeOf(call.typeOf(1, setOf(from)))));
  if (lanes.count() == 0)
    return;
  std::byte *d = lanes.room(0, sizeOf(to));
  sim::convertLine({from, to, round, saturates}, d, lanes.read(Unary.operand(call, 1), 1), lanes.count());
  lanes.write(Unary.operand(call, 0), d);
}

/// The bits follow one another, whatever the strides of the destination are. The headers compare whole
/// repeats, even if a row is shorter.
void compare(Call &call, const Shape &shape, CompareMode mode) {
  const DType type = call.typeOf(1, mode == CompareMode::Eq ? Floats | setOf(DType::I32) : Floats);
  const Lanes lanes(call, call[shape.repeat], sizeOf(type));
  if (lanes.count() == 0)
    return;
  lanes.requireNoGaps();
  const std::byte *a = lanes.read(shape.operand(call, 1), 1, true),
                  *b = secondOf(call, shape, lanes, a, true);
  std::byte *bits = lanes.room(0, 1);
  sim::compareLine(mode, type, bits, a, b, lanes.count());
  const int64_t bytes = ceilDiv(lanes.count(), 8);
  std::copy_n(bits, bytes, call.memories.touch(call.ubDestination(0), 0, bytes));
}

/// In mode 1 the register holds the other value, and `src1` the bits. In mode 2 it holds their address.
void select(Call &call) {
  const DType type = call.typeOf(0, Floats);
  const int64_t mode = call[10];
  if (mode != 1 && mode != 2)
    notEmulated("the mode " + std::to_string(mode));
  const Lanes lanes(call, call[3], sizeOf(type));
  if (lanes.count() == 0)
    return;
  lanes.requireNoGaps();
  const uint64_t held = known(call.core.registers.compareMask, "set_cmpmask")[0];
  const auto address = static_cast<uint32_t>(held - call.memories.ubOnHost());
  const Pointer bits =
      mode == 1 ? call.ubSource(2) : call.memories.inTile(isa::Memory::UB, address, false, isa::BlockBytes);
  const std::byte *b = mode == 2 ? lanes.read(Binary.operand(call, 2), 2) : lanes.room(2, sizeOf(type));
  if (mode == 1)
    sim::fillLine(type, lanes.room(2, sizeOf(type)), reinterpret_cast<const std::byte *>(&held),
                  lanes.count());
  std::byte *d = lanes.room(0, sizeOf(type));
  const std::byte *mask = call.memories.touch(bits, 0, ceilDiv(lanes.count(), 8));
  sim::selectLine(type, d, mask, lanes.read(Binary.operand(call, 1), 1), b, lanes.count());
  lanes.write(Binary.operand(call, 0), d);
}

void loadCompareMask(Call &call) {
  auto &words = call.core.registers.compareMask.emplace();
  std::copy_n(call.memories.touch(call.ubSource(0), 0, sizeof words), sizeof words,
              reinterpret_cast<std::byte *>(words.data()));
}

void addConversions(Intrinsics &table) {
  using enum DType;
  constexpr std::pair<DType, const char *> Names[] = {{F32, "f32"}, {F16, "f16"}, {BF16, "bf16"},
                                                      {I8, "s8"},   {U8, "u8"},   {I16, "s16"},
                                                      {I32, "s32"}, {I64, "s64"}};
  constexpr std::pair<RoundMode, const char *> Suffixes[] = {
      {RoundMode::Rint, ""},   {RoundMode::Rint, "r"}, {RoundMode::Round, "a"},
      {RoundMode::Floor, "f"}, {RoundMode::Ceil, "c"}, {RoundMode::Trunc, "z"}};
  for (const auto &from : Names)
    for (const auto &to : Names)
      for (const auto &suffix : Suffixes)
        if (isa::canConvert(from.first, to.first))
          table.add(std::string("vconv_") + from.second + "2" + to.second + suffix.second, Pipe::V,
                    Unary.fields, [=](Call &call) { convert(call, from.first, to.first, suffix.first); });
}

} // namespace

void addElementwiseIntrinsics(Intrinsics &table) {
  const auto add = [&](const char *name, const Shape &shape, Arith arith, uint32_t types) {
    table.add(name, Pipe::V, shape.fields, [=](Call &call) { combine(call, shape, arith, types); });
  };
  add("vadd", Binary, Arith::Add, Numbers);
  add("vsub", Binary, Arith::Sub, Numbers);
  add("vmul", Binary, Arith::Mul, Numbers);
  add("vdiv", Binary, Arith::Div, Floats);
  add("vmax", Binary, Arith::Max, Numbers);
  add("vmin", Binary, Arith::Min, Numbers);
  add("vand", Binary, Arith::And, Bits);
  add("vor", Binary, Arith::Or, Bits);
  add("vadds", WithScalar, Arith::Add, Numbers);
  add("vmuls", WithScalar, Arith::Mul, Numbers);
  add("vmaxs", WithScalar, Arith::Max, Numbers);
  add("vmins", WithScalar, Arith::Min, Numbers);
  add("vshl", WithScalar, Arith::Shl, Words);
  add("vabs", Unary, Arith::Abs, Floats);
  add("vnot", Unary, Arith::Not, Bits);
  add("vexp", Unary, Arith::Exp, Floats);
  add("vln", Unary, Arith::Log, Floats);
  add("vsqrt", Unary, Arith::Sqrt, Floats);
  add("vcopy", Unary, Arith::None, Words);
  table.add("vshr", Pipe::V, WithScalar.fields + std::string(" round:1"), [](Call &call) {
    if (call[8] != 0 || call.types[0] == ptoc_emu::Type::U16 || call.types[0] == ptoc_emu::Type::U32)
      notEmulated("a shift that rounds or is unsigned");
    combine(call, WithScalar, Arith::Shr, Words);
  });
  table.add("vector_dup", Pipe::V, Unary.fields, duplicate);
  addConversions(table);

  constexpr std::pair<CompareMode, const char *> Comparisons[] = {{CompareMode::Eq, "eq"},
                                                                  {CompareMode::Lt, "lt"},
                                                                  {CompareMode::Le, "le"},
                                                                  {CompareMode::Gt, "gt"},
                                                                  {CompareMode::Ge, "ge"}};
  for (const auto &comparison : Comparisons)
    for (const Shape &shape : {Binary, WithScalar})
      table.add(std::string(shape.pointers == 3 ? "vcmpv_" : "vcmpvs_") + comparison.second, Pipe::V,
                shape.fields, [=](Call &call) { compare(call, shape, comparison.first); });
  table.add("vsel", Pipe::V, Binary.fields + std::string(" mode:2"), select);
  table.add("set_cmpmask", Pipe::V, "src", loadCompareMask);

  table.add("set_mask_norm", Pipe::V, "", [](Call &call) { call.core.registers.isCounting = false; });
  table.add("set_mask_count", Pipe::V, "", [](Call &call) { call.core.registers.isCounting = true; });
  table.add("set_vector_mask", Pipe::V, "high low",
            [](Call &call) { call.core.registers.mask = {{call.words[1], call.words[0]}}; });
}

} // namespace ptoc::emu
