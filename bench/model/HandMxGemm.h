#pragma once

#include "HandGemm.h"

namespace ptoc::isa {

/// The MXFP8 schedule whose times on an A5 PTO-ISA publishes: c = a @ transpose(b), from scaled f8e5m2 to
/// bf16. Each trip makes one tile of 128 x 256, in steps of 128. An L1 load serves four steps, a load of
/// scales 32, and all but the accumulator is double-buffered.
class HandMxGemm : public TestKernel {
public:
  static constexpr int64_t TileM = 128, TileK = 128, TileN = 256, PanelK = 4 * TileK, ScalesK = 8 * PanelK;
  static constexpr int PublishedCores = 32;

  /// `size` is a multiple of 1024.
  explicit HandMxGemm(int64_t size) : TestKernel(CoreKind::Cube), size(size) {
    target = TargetKind::A5;
    for (int64_t event : {1, 2})
      for (auto [from, to] : Handbacks)
        flag(SetFlag, from, to, number(event));
    loop(block.begin, block.end, [&](Reg trip) { outputTile(trip); });
    for (int64_t event : {1, 2})
      for (auto [from, to] : Handbacks)
        flag(WaitFlag, from, to, number(event));
  }

  static DeviceStats estimate(int64_t size, int cubeCores) {
    std::array<std::byte, 5> untouched{};
    std::byte *const buffers[] = {&untouched[0], &untouched[1], &untouched[2], &untouched[3], &untouched[4]};
    const int64_t all = size * size, bytes[] = {all, all, all / ScaleGroup, all / ScaleGroup, 2 * all};
    const Dispatch dispatch{0, all / TileM / TileN, buffers, bytes, {}};
    const Wave wave(&dispatch, 1);
    const std::unique_ptr<Device> device =
        createSimulatorWithCores(encode(HandMxGemm(size).program()), cubeCores);
    device->beginLaunch({.estimate = true});
    device->runBatch({&wave, 1});
    return device->stats();
  }

private:
  using enum Opcode;
  using enum Pipe;
  static constexpr std::pair<Pipe, Pipe> Handbacks[] = {{MTE1, MTE2}, {M, MTE1}};
  static constexpr int64_t PairK = depthOfScalePair(DType::F8E5M2);

  /// Each array has the two slots.
  struct Side {
    bool isLeft;
    uint32_t elements, scales;
    std::array<TileId, 2> panels, pairs, steps;
  };

  Side side(bool isLeft) {
    const auto slots = [&](DType type, int64_t depth, Memory memory) {
      const Layout layout = memory != Memory::L1 ? Layout::Fractal : isLeft ? Layout::NZ : Layout::ZN;
      const auto one = [&] {
        return tile(type, isLeft ? TileM : depth, isLeft ? depth : TileN, layout, memory);
      };
      return std::array{one(), one()};
    };
    return {isLeft,
            buffers[isLeft ? 0 : 1],
            buffers[isLeft ? 2 : 3],
            slots(DType::F8E5M2, PanelK, Memory::L1),
            slots(DType::I16, ScalesK / PairK, Memory::L1),
            slots(DType::F8E5M2, TileK, isLeft ? Memory::L0A : Memory::L0B)};
  }

  Reg times(Reg reg, int64_t factor) { return compute(ScalarOp::Mul, reg, number(factor)); }
  void copy(Opcode op, TileId id, uint32_t buffer, Reg line, int64_t pitch, Reg first) {
    Instr instr = transfer(op, id, buffer, compute(ScalarOp::Add, times(line, pitch), first));
    instr.gm.axes[0].stride = number(pitch);
    instr.gm.type = op == StoreAcc ? DType::BF16 : instr.gm.type;
    issue(std::move(instr));
  }

  /// The slot for the scales from `depth` on. The slots take turns across trips too.
  TileId pairsFrom(const Side &side, Reg trip, int64_t depth) {
    const int64_t count = std::min(ScalesK, size - depth) / PairK;
    const TileId id = alias(side.pairs[0], side.isLeft ? TileM : count, side.isLeft ? count : TileN);
    const Reg turn = compute(ScalarOp::Add, times(trip, ceilDiv(size, ScalesK)), number(depth / ScalesK));
    const Reg offset = times(compute(ScalarOp::And, turn, number(1)), block.tiles[id].bytes());
    block.tiles[id].address = compute(ScalarOp::Add, block.tiles[id].address, offset);
    return id;
  }

  void outputTile(Reg trip) {
    const Reg across = number(size / TileN);
    const Reg lines[] = {times(compute(ScalarOp::FloorDiv, trip, across), TileM),
                         times(compute(ScalarOp::Mod, trip, across), TileN)};
    std::array<TileId, 2> pairs{};
    for (int64_t depth = 0; depth < size; depth += PanelK) {
      const int64_t slot = depth / PanelK % 2;
      flag(WaitFlag, MTE1, MTE2, number(1 + slot));
      for (int i : {0, 1}) {
        copy(LoadMat, sides[i].panels[slot], sides[i].elements, lines[i], size, number(depth));
        if (depth % ScalesK == 0) {
          pairs[i] = pairsFrom(sides[i], trip, depth);
          copy(i == 0 ? LoadLeftScales : LoadRightScales, pairs[i], sides[i].scales, lines[i], size / PairK,
               number(depth / PairK));
        }
        flag(SetFlag, MTE2, MTE1, number(1 + 2 * i + slot));
      }
      for (int64_t offset = 0; offset < PanelK; offset += TileK)
        step(depth + offset, pairs);
      flag(SetFlag, MTE1, MTE2, number(1 + slot));
    }
    handOver(M, FIX);
    copy(StoreAcc, sum, buffers[4], lines[0], size, lines[1]);
    handOver(FIX, M);
  }

  /// The published kernel has no barriers. They cost nothing here, and satisfy the race detector.
  void step(int64_t depth, const std::array<TileId, 2> &pairs) {
    const int64_t slot = depth / TileK % 2, panelSlot = depth / PanelK % 2;
    flag(WaitFlag, M, MTE1, number(1 + slot));
    for (int i : {0, 1}) {
      const auto at = [&](int64_t offset) {
        return std::vector{number(i == 0 ? 0 : offset), number(i == 0 ? offset : 0)};
      };
      if (depth % PanelK == 0)
        flag(WaitFlag, MTE2, MTE1, number(1 + 2 * i + panelSlot));
      issue({i == 0 ? ExtractLeft : ExtractRight,
             {sides[i].steps[slot], sides[i].panels[panelSlot]},
             at(depth % PanelK)});
      barrier(MTE1);
      issue({i == 0 ? ExtractLeftScales : ExtractRightScales,
             {sides[i].steps[slot], pairs[i]},
             at(depth % ScalesK / PairK)});
    }
    handOver(MTE1, M, number(1 + slot));
    barrier(M);
    issue({depth == 0 ? ScaledMatmul : ScaledMatmulAcc, {sum, sides[0].steps[slot], sides[1].steps[slot]}});
    flag(SetFlag, M, MTE1, number(1 + slot));
  }

  const int64_t size;
  const std::array<uint32_t, 5> buffers = {buffer(), buffer(), buffer(), buffer(), buffer()};
  const std::array<Side, 2> sides = {side(true), side(false)};
  const TileId sum = tile(DType::F32, TileM, TileN, Layout::Fractal, Memory::L0C);
};

/// From PTO-ISA's kernels/manual/a5/matmul_mxfp8_performance/README.md.
inline constexpr GemmMeasurement PublishedMxGemms[] = {
    {2048, 38.3, {58.2, 35.1, 84.6, 7.3}},
    {4096, 187.9, {87.7, 54.2, 96.3, 5.3}},
    {6144, 602.0, {91.6, 57.3, 98.2, 3.5}},
    {8192, 1474.9, {90.1, 56.2, 99.6, 2.6}},
};

} // namespace ptoc::isa
