#include "SweepCases.h"

#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <set>

namespace ptoc::isa {
namespace {

using enum DType;

/// How the capacities relate to the valid extents. `Dynamic` is tight, but only at run time.
enum class Fit : uint8_t { Tight, Dynamic, Loose, InPlace, WideSource, TallSource };
constexpr const char *FitNames[] = {"tight", "dynamic", "loose", "in place", "wide source", "tall source"};

/// A run of elements, each a whole number from `low` to `high`.
struct Filling {
  DType type;
  int64_t address, count, low, high;
  bool skipsZero = false;
};

auto filler(int64_t size, std::vector<Filling> fillings) {
  return [size, fillings = std::move(fillings)] {
    constexpr int64_t Period = 1021; // A prime, so that no two rows are alike.
    std::vector<std::byte> bytes(size, std::byte{0x55});
    std::minstd_rand random;
    for (const Filling &filling : fillings) {
      const int64_t width = sizeOf(filling.type);
      std::byte *first = &bytes[filling.address];
      for (int64_t i = 0; i < std::min(filling.count, Period); ++i) {
        int64_t value = filling.low + static_cast<int64_t>(random()) % (filling.high - filling.low + 1);
        value += filling.skipsZero && value == 0;
        sim::storeWord(filling.type, first + i * width,
                       isFloat(filling.type) ? floatToWord(static_cast<float>(value)) : value);
      }
      for (int64_t i = Period; i < filling.count; i += Period)
        std::memcpy(first + i * width, first, std::min(Period, filling.count - i) * width);
    }
    return bytes;
  };
}

bool isLegal(const TestKernel &k) {
  return diagnosticOf([&] { verify(k.program()); }).message.empty();
}

void hideExtents(Block &block) {
  for (Tile &tile : block.tiles)
    for (Reg *extent : {&tile.validRows, &tile.validCols}) {
      const auto copy = static_cast<Reg>(block.registers.size());
      block.registers.emplace_back();
      block.body.emplace(block.body.begin(), ScalarInstr{ScalarOp::Max, copy, *extent, *extent});
      *extent = copy;
    }
}

/// Sums and products stay exact in any order.
Filling fillingFor(const Instr &instr, const OperandInfo &info, const Tile &tile, int64_t address,
                   const Tile &gathered) {
  const Form form = infoOf(instr.op).form;
  Filling filling{tile.type, address, tile.rows * tile.cols, 1, 7};
  if (form == Form::RowReduce || form == Form::ColReduce) {
    const Arith arith = infoOf(instr.op).arith;
    filling.high = arith == Arith::Add || arith == Arith::Mul ? 1 : 2000;
    filling.low = -filling.high;
    filling.skipsZero = arith == Arith::Mul;
  } else if (info.typing == Typing::Mask) {
    filling.high = 255;
  } else if (info.typing == Typing::Index) {
    filling.high = gathered.rows * gathered.cols - 1;
  }
  return filling;
}

/// All of UB that is in use is loaded before the instruction and stored after it.
std::optional<SweepCase> vectorCase(TargetKind target, Instr instr, DType type, DType resultType,
                                    int64_t rows, int64_t cols, Fit fit) {
  const FormInfo &form = formOf(instr.op);
  const int64_t room = machineFor(target).usableBytesOf(Memory::UB);
  TestKernel k;
  k.target = target;
  for (int i = 0; i < form.tileCount; ++i) {
    const OperandInfo &info = form.tiles[i];
    const Extents extents = info.extents;
    if (info.role == Role::Scratch) {
      const Tile tmp = scratchFor(instr.op, k.block.tiles[instr.tiles[form.main]]);
      instr.tiles.push_back(extents == Extents::Same ? k.place(tmp, rows, cols)
                                                     : k.place(tmp, tmp.rows, tmp.cols));
      continue;
    }
    if (i == 1 && fit == Fit::InPlace) {
      instr.tiles.push_back(instr.tiles[0]);
      continue;
    }
    const int64_t height = extents == Extents::Row ? 1 : extents == Extents::Transposed ? cols : rows;
    const int64_t width = extents == Extents::Column       ? 1
                          : extents == Extents::Transposed ? rows
                          : extents == Extents::Mask       ? ceilDiv(cols, 8)
                                                           : cols;
    Tile tile{.type = std::array{type, U8, I32, type, type, resultType}[static_cast<int>(info.typing)],
              .layout = extents == Extents::Column ? Layout::ColMajor : Layout::RowMajor};
    const auto [rowStep, colStep] = granuleOf(tile);
    const bool isFirstSource = i == 1 && extents == Extents::Same;
    const bool isWider = (fit == Fit::Loose || fit == Fit::InPlace) && extents != Extents::Column;
    const bool isTaller = fit == Fit::Loose && extents == Extents::Same && rows % 2 == 1 && cols % 2 == 0;
    tile.rows = std::max<int64_t>(roundUp(height + isTaller, rowStep),
                                  isFirstSource && fit == Fit::TallSource ? 256 : 1);
    tile.cols = std::max(roundUp(width, colStep) + (isWider ? colStep : 0),
                         isFirstSource && fit == Fit::WideSource ? 256 * colStep : 1);
    instr.tiles.push_back(k.place(tile, height, width));
  }
  const int64_t used = k.tops[0];
  if (used > room)
    return std::nullopt;
  if (form.valueScalar >= 0)
    instr.scalars = {isFloat(type) ? k.real(type == BF16 ? -1.7F : 3) : k.number(3)};

  k.tops[0] = 0;
  const TileId all = k.place({.type = U8, .rows = 1, .cols = room}, 1, used);
  const uint32_t input = k.buffer(), output = k.buffer();
  if (form.readsGm || form.writesGm) {
    const Tile &tile = k.block.tiles[instr.tiles[0]];
    // The rows have gaps, and the buffers have room for that.
    instr.gm = {form.readsGm ? input : output, type, k.number(1), {{tile.validRows, k.number(cols + 1)}}};
  }
  k.issue(k.transfer(Opcode::LoadVec, all, input));
  k.barrier();
  k.issue(instr);
  k.barrier();
  if (!form.writesGm)
    k.issue(k.transfer(Opcode::StoreVec, all, output));
  if (!isLegal(k))
    return std::nullopt;

  std::vector<int64_t> registers;
  for (const RegisterInfo &reg : k.block.registers)
    registers.push_back(reg.initial);
  const Operation operation(k.block, instr, registers.data());
  SweepCase test{std::string(infoOf(instr.op).name) + " " + std::string(nameOf(type)) + " to " +
                     std::string(nameOf(resultType)) + ", " + std::to_string(rows) + " x " +
                     std::to_string(cols) + ", " + FitNames[static_cast<int>(fit)],
                 k.block};
  std::vector<Filling> fillings;
  for (int i = 0; i < form.tileCount; ++i) {
    const BoundTile &bound = operation.tiles[i];
    if (form.tiles[i].role != Role::Read)
      test.clobbered.push_back(footprintOf(operation, i));
    if (form.tiles[i].role == Role::Read || form.readsGm)
      fillings.push_back(fillingFor(instr, form.tiles[i], *bound.tile, bound.address,
                                    *operation.tiles[std::min(1, form.tileCount - 1)].tile));
  }
  const BoundTile &d = operation.tiles[0];
  // The last byte of a mask has bits of lanes that are not valid.
  const int64_t length =
      form.tiles[0].extents == Extents::Mask ? cols / 8 : d.lineLength() * d.elementBytes();
  test.result = Region{d.address, length, d.lines(), d.rowPitch()};
  if (fit == Fit::Dynamic)
    hideExtents(test.block);
  test.input = filler(used + (rows + 1) * sizeOf(type), std::move(fillings));
  return test;
}

std::set<std::pair<int64_t, int64_t>> shapesFor(DType type) {
  const int64_t block = BlockBytes / sizeOf(type), repeat = RepeatBytes / sizeOf(type);
  // The row reductions have a path of their own for each of these.
  std::set<std::pair<int64_t, int64_t>> shapes = {{64, 128}, {32, 256}, {16, 512}, {8, 1024}};
  const auto addWidths = [&](std::initializer_list<int64_t> widths) {
    for (int64_t rows : {1, 2, 19, 255, 256, 521, 4095, 4096})
      for (int64_t cols : widths)
        if (rows * cols * sizeOf(type) <= 256 << 10)
          shapes.emplace(rows, cols);
  };
  addWidths({1, block, repeat - 1, repeat + 1, 3 * repeat + 5});
  addWidths({255, 256, 4095, 4096, 65535, 65536});
  addWidths({255 * block, 256 * block, 256 * block + 1, 255 * repeat, 256 * repeat, 256 * repeat + 1});
  return shapes;
}

/// Those of one form share their loops in the headers, so they share out the shapes.
void addVectorCases(TargetKind target, const std::vector<Opcode> &ops, DType type, DType resultType,
                    const std::function<bool()> &isChosen, std::vector<SweepCase> &cases) {
  const InstrInfo &info = infoOf(ops[0]);
  const FormInfo &form = infoOf(info.form);
  const bool hasLikeSource = form.tileCount > 1 && form.tiles[1].extents == Extents::Same;
  std::minstd_rand random(static_cast<unsigned>(ops[0]) * 100 + static_cast<unsigned>(type) + 1);
  for (const auto &[rows, cols] : shapesFor(type))
    for (Fit fit : {Fit::Tight, Fit::Dynamic, Fit::Loose, Fit::InPlace, Fit::WideSource, Fit::TallSource}) {
      const Instr instr{.op = ops[random() % ops.size()],
                        .round = RoundMode(random() % 5),
                        .compare = CompareMode(random() % (isFloat(type) ? 6 : 2))};
      const bool isOdd = fit == Fit::WideSource || fit == Fit::TallSource;
      // In place matters where two tiles would not fit.
      const bool isLarge = rows * cols * sizeOf(type) > 64 << 10;
      if ((fit >= Fit::InPlace && !hasLikeSource) || (isOdd && (rows > 19 || cols >= 255)) ||
          (fit == Fit::InPlace && (!isLarge || type != resultType)) || !isChosen())
        continue;
      if (std::optional<SweepCase> test = vectorCase(target, instr, type, resultType, rows, cols, fit))
        cases.push_back(std::move(*test));
    }
}

/// The last m x k and k x n of two larger tiles in L1. Lines that are few lie as far apart as they may.
std::optional<SweepCase> cubeCase(TargetKind target, DType type, std::array<Layout, 2> layouts, int64_t m,
                                  int64_t depth, int64_t n, int64_t skipped) {
  TestKernel k(CoreKind::Cube);
  k.target = target;
  const uint32_t input = k.buffer(), output = k.buffer();
  const int64_t granule = std::max(FractalLines, BlockBytes / sizeOf(type));
  const auto place = [&](Memory memory, DType own, Layout layout, int64_t rows, int64_t cols) {
    return k.place({memory, own, layout, roundUp(rows, granule), roundUp(cols, granule)}, rows, cols);
  };
  const DType sum = isFloat(type) ? F32 : I32;
  const TileId mats[] = {place(Memory::L1, type, layouts[0], m + skipped, depth),
                         place(Memory::L1, type, layouts[1], depth, n + skipped)};
  const TileId a = place(Memory::L0A, type, Layout::Fractal, m, depth),
               b = place(Memory::L0B, type, Layout::Fractal, depth, n),
               c = place(Memory::L0C, sum, Layout::Fractal, m, n);
  int64_t elements = 0;
  for (TileId mat : mats) {
    Instr load = k.transfer(Opcode::LoadMat, mat, input, k.number(mat));
    GmAxis &axis = load.gm.axes[0];
    const int64_t lines = *k.block.constantIn(axis.extent);
    if (lines == 2)
      axis.stride = k.number(MaxL1Stride);
    elements = std::max(elements, mat + lines * *k.block.constantIn(axis.stride));
    k.issue(load);
  }
  k.barrier();
  k.issue({Opcode::ExtractLeft, {a, mats[0]}, {k.number(skipped), k.number(0)}});
  k.issue({Opcode::ExtractRight, {b, mats[1]}, {k.number(0), k.number(skipped)}});
  for (Opcode op : {Opcode::Matmul, Opcode::MatmulAcc}) {
    k.barrier();
    k.issue({op, {c, a, b}});
  }
  k.barrier();
  Instr store = k.transfer(Opcode::StoreAcc, c, output);
  const int64_t stride = m == 2 ? 65537 : n;
  store.gm.axes[0].stride = k.number(stride);
  store.gm.type = isFloat(type) && depth % 2 == 0 ? type : sum;
  k.issue(store);
  if (!isLegal(k))
    return std::nullopt;
  return SweepCase{
      "Matmul " + std::string(nameOf(type)) + " " + std::to_string(m) + " x " + std::to_string(depth) +
          " x " + std::to_string(n) + " from " + std::to_string(skipped) + ", " +
          std::string(LayoutNames[static_cast<int>(layouts[0])]) + " and " +
          std::string(LayoutNames[static_cast<int>(layouts[1])]),
      k.block, filler(std::max(elements * sizeOf(type), m * stride * 4), {{type, 0, elements, -3, 3}})};
}

void addCubeCases(TargetKind target, DType type, const std::function<bool()> &isChosen,
                  std::vector<SweepCase> &cases) {
  constexpr std::array<int64_t, 4> Shapes[] = {
      {1, 1, 1, 0},       {2, 2, 2, 0},      {17, 40, 33, 32},  {33, 65, 47, 0},   {255, 24, 17, 0},
      {256, 32, 128, 0},  {257, 9, 2, 256},  {17, 255, 2, 0},   {32, 256, 48, 32}, {2, 257, 33, 0},
      {17, 33, 255, 0},   {128, 32, 256, 0}, {2, 17, 257, 256}, {1024, 16, 16, 0}, {16, 1024, 16, 0},
      {16, 16, 1024, 0},  {2047, 15, 15, 0}, {15, 2047, 15, 0}, {15, 15, 2047, 0}, {16, 16, 16, 4064},
      {16, 16, 16, 4096}, {15, 15, 15, 8160}};
  for (const auto &[m, depth, n, skipped] : Shapes)
    for (Layout left : {Layout::NZ, Layout::ZN})
      for (Layout right : {Layout::NZ, Layout::ZN})
        if (isChosen())
          if (std::optional<SweepCase> test = cubeCase(target, type, {left, right}, m, depth, n, skipped))
            cases.push_back(std::move(*test));
}

} // namespace

std::vector<SweepCase> sweepCases(TargetKind target, int every) {
  std::vector<SweepCase> cases;
  const auto isChosen = [every, random = std::make_shared<std::minstd_rand>()] {
    return (*random)() % every == 0;
  };
  for (DType type : AllDTypes) {
    std::map<Form, std::vector<Opcode>> byForm;
    for (Opcode op : AllOpcodes) {
      // These reach one element, or need sorted lists.
      const bool isLeftOut = op == Opcode::GetValue || op == Opcode::SetValue ||
                             (op >= Opcode::EvenLanes && op <= Opcode::MergePair);
      if (infoOf(op).accepts(type) && formOf(op).tiles[0].memory == Memory::UB && !isLeftOut)
        byForm[infoOf(op).form].push_back(op);
    }
    for (const auto &[form, ops] : byForm)
      for (DType to : AllDTypes)
        if (form == Form::Convert ? canConvert(type, to) : to == type)
          addVectorCases(target, ops, type, to, isChosen, cases);
    if (infoOf(Opcode::Matmul).accepts(type))
      addCubeCases(target, type, isChosen, cases);
  }
  return cases;
}

} // namespace ptoc::isa
