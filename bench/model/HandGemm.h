#pragma once

#include "../../test/unit/AscendIsa/TestKernel.h"
#include "Target/Ascend/Simulator/Simulator.h"

namespace ptoc::isa {

/// The schedule whose hardware times PTO-ISA publishes, as a device program: c = a @ transpose(b), from f16
/// to f32. Each of the 4 x 6 trips of its grid takes one rectangle of c, in L0 tiles of 128 x 64 x 256. An L1
/// load serves four steps of k, and L1, L0A and L0B are double-buffered.
class HandGemm : public TestKernel {
public:
  static constexpr int64_t GridRows = 4, GridCols = 6, TileM = 128, TileK = 64, TileN = 256,
                           PanelK = 4 * TileK;

  /// `m` is a multiple of 512, `n` of 1536 and `k` of 512.
  HandGemm(int64_t m, int64_t n, int64_t k) : TestKernel(CoreKind::Cube), n(n), k(k) {
    const int64_t rows = m / GridRows, cols = n / GridCols;
    forBothSlots(Opcode::SetFlag);
    loop(block.begin, block.end, [&](Reg trip) {
      const Reg top = affine(compute(ScalarOp::Mod, trip, number(GridRows)), rows, number(0));
      const Reg left = affine(compute(ScalarOp::FloorDiv, trip, number(GridRows)), cols, number(0));
      loop(number(0), number(rows / TileM), [&](Reg i) {
        loop(number(0), number(cols / TileN),
             [&](Reg j) { outputTile(affine(i, TileM, top), affine(j, TileN, left)); });
      });
    });
    forBothSlots(Opcode::WaitFlag);
  }

  /// The modelled figures for matrices of `size` x `size`.
  static DeviceStats estimate(int64_t size) {
    std::array<std::byte, 3> untouched{};
    std::byte *const buffers[] = {&untouched[0], &untouched[1], &untouched[2]};
    const int64_t bytes[] = {2 * size * size, 2 * size * size, 4 * size * size};
    const Dispatch dispatch{0, GridRows * GridCols, buffers, bytes, {}};
    const Wave wave(&dispatch, 1);
    const std::unique_ptr<Device> device = createSimulator(encode(HandGemm(size, size, size).program()));
    device->beginLaunch({.estimate = true});
    device->runBatch({&wave, 1});
    return device->stats();
  }

private:
  using enum Opcode;
  using enum Pipe;
  using Slots = std::array<TileId, 2>;

  Reg affine(Reg index, int64_t scale, Reg base) {
    return compute(ScalarOp::Add, compute(ScalarOp::Mul, index, number(scale)), base);
  }
  Slots slots(int64_t rows, int64_t cols, Layout layout, Memory memory) {
    return {tile(DType::F16, rows, cols, layout, memory), tile(DType::F16, rows, cols, layout, memory)};
  }
  void forBothSlots(Opcode op) {
    for (int64_t event : {1, 2}) {
      flag(op, MTE1, MTE2, number(event));
      flag(op, M, MTE1, number(event));
    }
  }
  void copy(Opcode op, TileId id, uint32_t buffer, Reg line, int64_t pitch, Reg first) {
    Instr instr = transfer(op, id, buffer, affine(line, pitch, first));
    instr.gm.axes[0].stride = number(pitch);
    issue(std::move(instr));
  }

  void outputTile(Reg row, Reg col) {
    loop(number(0), number(k / (2 * PanelK)), [&](Reg pair) {
      for (int slot : {0, 1})
        panel(row, col, affine(pair, 2 * PanelK, number(slot * PanelK)), slot);
    });
    handOver(M, FIX);
    copy(StoreAcc, sum, c, row, n, col);
    handOver(FIX, M);
  }

  void panel(Reg row, Reg col, Reg depth, int slot) {
    flag(WaitFlag, MTE1, MTE2, number(1 + slot));
    copy(LoadMat, aPanels[slot], a, row, k, depth);
    flag(SetFlag, MTE2, MTE1, number(1 + slot));
    copy(LoadMat, bPanels[slot], b, col, k, depth);
    flag(SetFlag, MTE2, MTE1, number(3 + slot));
    for (int64_t offset = 0; offset < PanelK; offset += TileK)
      step(depth, slot, offset);
    flag(SetFlag, MTE1, MTE2, number(1 + slot));
  }

  void step(Reg depth, int panelSlot, int64_t offset) {
    const int64_t slot = offset / TileK % 2;
    flag(WaitFlag, M, MTE1, number(1 + slot));
    if (offset == 0)
      flag(WaitFlag, MTE2, MTE1, number(1 + panelSlot));
    issue({ExtractLeft, {lefts[slot], aPanels[panelSlot]}, {number(0), number(offset)}});
    if (offset == 0)
      flag(WaitFlag, MTE2, MTE1, number(3 + panelSlot));
    issue({ExtractRight, {rights[slot], bPanels[panelSlot]}, {number(offset), number(0)}});
    handOver(MTE1, M, number(1 + slot));
    barrier(M); // The published kernel has none. It costs nothing here, and satisfies the race detector.
    const auto multiply = [&](Opcode op) {
      return nested([&] { issue({op, {sum, lefts[slot], rights[slot]}}); });
    };
    block.body.emplace_back(Branch{offset == 0 ? depth : number(1), multiply(MatmulAcc), multiply(Matmul)});
    flag(SetFlag, M, MTE1, number(1 + slot));
  }

  const int64_t n, k;
  const uint32_t a = buffer(), b = buffer(), c = buffer();
  const Slots aPanels = slots(TileM, PanelK, Layout::NZ, Memory::L1);
  const Slots bPanels = slots(PanelK, TileN, Layout::ZN, Memory::L1);
  const Slots lefts = slots(TileM, TileK, Layout::Fractal, Memory::L0A);
  const Slots rights = slots(TileK, TileN, Layout::Fractal, Memory::L0B);
  const TileId sum = tile(DType::F32, TileM, TileN, Layout::Fractal, Memory::L0C);
};

/// From PTO-ISA's kernels/manual/a2a3/gemm_performance/README.md, on 24 cores of an A3.
struct GemmMeasurement {
  int64_t size;
  double microseconds;
  std::array<double, 4> busyPercent; ///< Of `MeasuredPipes`.
};
inline constexpr std::string_view MeasuredPipes[] = {"m", "mte1", "mte2", "fix"};
inline constexpr GemmMeasurement PublishedGemms[] = {
    {1536, 38.8, {54.5, 42.2, 72.2, 7.7}},
    {3072, 206.7, {79.0, 62.0, 90.9, 5.8}},
    {6144, 1506, {86.7, 68.1, 95.2, 3.1}},
    {7680, 3168, {80.6, 63.0, 98.4, 2.4}},
};

} // namespace ptoc::isa
