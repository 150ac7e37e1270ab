// The cycle model is frozen: these figures change only with new measurements of hardware.
#include "../../../bench/model/HandMxGemm.h"
#include "Harness.h"
#include "Target/Ascend/Simulator/L2Cache.h"

#include <catch2/catch.hpp>

using namespace ptoc;
using namespace ptoc::isa;
using enum DType;
using enum Opcode;

namespace {

int64_t counter(const DeviceStats &stats, std::string_view name) {
  const auto found = std::ranges::find(stats.counters, name, &Counter::name);
  REQUIRE(found != stats.counters.end());
  return found->value;
}

/// Each trip loads `rows` runs of `cols` f32, `pitch` apart, from a part of the buffer that is `step` further
/// on.
DeviceStats loadRuns(int64_t rows, int64_t cols, int64_t pitch, int64_t trips = 1, int64_t step = 0) {
  TestKernel k;
  const uint32_t x = k.buffer();
  const TileId tile = k.tile(F32, rows, cols);
  k.loop(k.block.begin, k.block.end, [&](Reg trip) {
    Instr load = k.transfer(LoadVec, tile, x, k.compute(ScalarOp::Mul, trip, k.number(step)));
    load.gm.axes[0].stride = k.number(pitch);
    k.issue(load);
    k.barrier(Pipe::MTE2);
  });
  std::vector<Array> buffers = {Array(F32, rows * pitch + trips * step)};
  return launch(encode(k.program()), buffers, {}, trips);
}

} // namespace

TEST_CASE("the hand-written GEMM's modelled times are pinned, and within 15% of hardware") {
  const auto [row, cycles] = GENERATE(table<int, int64_t>({{0, 68'279}, {1, 374'675}, {2, 2'772'059}}));
  const DeviceStats stats = HandGemm::estimate(PublishedGemms[row].size);
  CHECK(counter(stats, "call_cycles") == 370);
  CHECK(*stats.cycles - counter(stats, "call_cycles") - counter(stats, "table_cycles") == cycles);
  CHECK(std::abs(*stats.microseconds / PublishedGemms[row].microseconds - 1) < 0.15);
}

TEST_CASE("the hand-written GEMM multiplies, without a hazard, in the time that is estimated") {
  constexpr int64_t M = 512, N = 1536, K = 512;
  const auto pattern = [](int64_t size, int64_t period) {
    std::vector<double> values(size);
    for (int64_t i = 0; i < size; ++i)
      values[i] = static_cast<double>(i % period - 2);
    return values;
  };
  std::vector<Array> buffers = {Array(F16, pattern(M * K, 5)), Array(F16, pattern(N * K, 7)),
                                Array(F32, M * N)};
  const DeviceCode code = encode(HandGemm(M, N, K).program());
  const DeviceStats estimated = launch(code, buffers, {.estimate = true}, 24);
  CHECK(buffers[2][0] == 0);
  CHECK(launch(code, buffers, {}, 24).cycles == estimated.cycles);
  for (int64_t i = 0; i < M * N; i += 9973) {
    double sum = 0;
    for (int64_t k = 0; k < K; ++k)
      sum += buffers[0][i / N * K + k] * buffers[1][i % N * K + k];
    CHECK(buffers[2][i] == sum);
  }
}

TEST_CASE("the hand-written MXFP8 GEMM multiplies without a hazard") {
  constexpr int64_t Size = 1024, Trips = 2;
  std::vector<Array> buffers = {Array(F8E5M2, std::vector<double>(Size * Size, 1.5)),
                                Array(F8E5M2, std::vector<double>(Size * Size, -2)),
                                Array(F8E8M0, std::vector<double>(Size * Size / ScaleGroup, 4)),
                                Array(F8E8M0, std::vector<double>(Size * Size / ScaleGroup, 0.5)),
                                Array(BF16, Size * Size)};
  launch(encode(HandMxGemm(Size).program()), buffers, {}, Trips);
  CHECK(buffers[4][Trips * HandMxGemm::TileN - 1] == -6 * Size);
}

TEST_CASE("a copy of long runs takes the time that PTO-ISA gives, and one of short runs longer") {
  CHECK(counter(loadRuns(16, 512, 1024), "vector_mte2_busy_max") == 560);
  CHECK(counter(loadRuns(1024, 8, 8), "vector_mte2_busy_max") == 560);
  CHECK(counter(loadRuns(1024, 8, 16), "vector_mte2_busy_max") == 1904);
}

TEST_CASE("a wave is bound by its busiest core, or by what the cores share") {
  const auto [trips, step, bound] = GENERATE(
      table<int64_t, int64_t, std::string>({{1, 0, "core_bound_cycles"}, {96, 32768, "gm_bound_cycles"}}));
  const DeviceStats stats = loadRuns(64, 512, 512, trips, step);
  CHECK(*stats.cycles == counter(stats, "launch_cycles") + counter(stats, "call_cycles") +
                             counter(stats, "table_cycles") + counter(stats, bound));
  CHECK(counter(stats, "gm_bytes") == trips * 131072);
  CHECK(counter(loadRuns(64, 512, 512, trips), "gm_bytes") == 131072);
}

TEST_CASE("a read of a scalar waits for GM once for each line") {
  const auto scalarCycles = [](int64_t step) {
    TestKernel k;
    const uint32_t x = k.buffer();
    k.loop(k.number(0), k.number(16), [&](Reg i) {
      k.issue({.op = LoadScalar,
               .gm = {x, I32, k.compute(ScalarOp::Mul, i, k.number(step))},
               .result = k.variable()});
    });
    std::vector<Array> buffers = {Array(I32, 256)};
    return counter(launch(encode(k.program()), buffers), "vector_s_busy_max");
  };
  CHECK(scalarCycles(1) == 16 * 6 + 213);
  CHECK(scalarCycles(16) == 16 * (6 + 213));
  CHECK_THAT(diagnosticOf([&] { scalarCycles(32); }).message,
             Catch::Contains("element 256 of 'data', which has 256"));
}

TEST_CASE("L2 keeps the lines that came in last") {
  const Machine &machine = machineFor(TargetKind::A2A3);
  sim::L2Cache l2(machine);
  const std::array<std::byte, 3> bases{};
  const std::byte *parameter = bases.data(), *temporary = &bases[1], *other = &bases[2];
  l2.discard({temporary, 1});
  CHECK(l2.access(parameter, {0, 4, 2, 1024}, false) == 1024);
  CHECK(l2.access(parameter, {0, 1536}, false) == 512);
  CHECK(l2.access(parameter, {0, 512}, true) == 512);
  CHECK(l2.access(parameter, {0, 512}, true) == 0);
  CHECK(l2.access(temporary, {0, 512}, true) == 0);
  CHECK(l2.access(temporary, {0, 512}, false) == 0);
  CHECK(l2.access(other, {0, machine.l2Bytes}, false) == machine.l2Bytes);
  CHECK(l2.access(other, {0, machine.l2Bytes}, false) == 0);
  CHECK(l2.access(parameter, {0, 512}, false) == 512);
  CHECK(l2.access(temporary, {0, 512}, false) == 1024);
}
