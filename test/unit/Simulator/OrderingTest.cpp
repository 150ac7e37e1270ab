#include "Harness.h"

#include <catch2/catch.hpp>
#include <numeric>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;
using enum DType;
using enum Opcode;

namespace {

constexpr int64_t Width = 1024, Trips = 6;

/// y = 2x + 1 in double-buffered trips of one row; each task of the grid takes `Trips` rows.
TestKernel pipelined() {
  TestKernel k;
  const uint32_t x = k.buffer(), y = k.buffer();
  const auto forBothSlots = [&](Opcode op) {
    for (int64_t id : {1, 2}) {
      k.flag(op, Pipe::V, Pipe::MTE2, k.number(id));
      k.flag(op, Pipe::MTE3, Pipe::V, k.number(id));
    }
  };
  forBothSlots(SetFlag);
  const Reg first = k.compute(ScalarOp::Mul, k.block.begin, k.number(Trips));
  k.loop(first, k.compute(ScalarOp::Mul, k.block.end, k.number(Trips)), [&](Reg i) {
    const Reg slot = k.compute(ScalarOp::Mod, i, k.number(2)),
              id = k.compute(ScalarOp::Add, slot, k.number(1));
    const Reg offset = k.compute(ScalarOp::Mul, i, k.number(Width));
    const TileId in = k.tile(F32, 1, Width), out = k.tile(F32, 1, Width);
    for (TileId tile : {in, out})
      k.block.tiles[tile].address = k.compute(ScalarOp::Add, k.block.tiles[tile].address,
                                              k.compute(ScalarOp::Mul, slot, k.number(8 * Width)));
    k.flag(WaitFlag, Pipe::V, Pipe::MTE2, id);
    k.issue(k.transfer(LoadVec, in, x, offset));
    k.handOver(Pipe::MTE2, Pipe::V, id);
    k.flag(WaitFlag, Pipe::MTE3, Pipe::V, id);
    k.issue({MulS, {out, in}, {k.real(2)}});
    k.flag(SetFlag, Pipe::V, Pipe::MTE2, id);
    k.barrier(Pipe::V);
    k.issue({AddS, {out, out}, {k.real(1)}});
    k.handOver(Pipe::V, Pipe::MTE3, id);
    k.issue(k.transfer(StoreVec, out, y, offset));
    k.flag(SetFlag, Pipe::MTE3, Pipe::V, id);
  });
  forBothSlots(WaitFlag);
  return k;
}

void eraseSync(Body &body, Pipe from, Pipe to) {
  std::erase_if(body, [&](Statement &statement) {
    if (auto *loop = std::get_if<Loop>(&statement))
      eraseSync(loop->body, from, to);
    const auto *instr = std::get_if<Instr>(&statement);
    return instr && infoOf(instr->op).isSync() && instr->from == from && instr->to == to;
  });
}

struct Outcome {
  bool isRight;
  DeviceStats stats;
};

Outcome run(const TestKernel &kernel, const DeviceOptions &options = {}, int64_t grid = 1) {
  std::vector<double> x(grid * Trips * Width);
  std::iota(x.begin(), x.end(), 0);
  std::vector<Array> buffers = {Array(F32, x), Array(F32, std::ssize(x))};
  const DeviceStats stats = launch(encode(kernel.program()), buffers, options, grid);
  return {std::ranges::equal(x, buffers[1].values(), [](double in, double out) { return out == 2 * in + 1; }),
          stats};
}

int wrongSeeds(const TestKernel &kernel) {
  int wrong = 0;
  for (uint64_t seed = 0; seed < 20; ++seed)
    wrong += !run(kernel, {.seed = seed, .checkHazards = false}).isRight;
  return wrong;
}

Diagnostic hazardOf(const TestKernel &kernel) {
  Diagnostic failure = diagnosticOf([&] { run(kernel); });
  CHECK(failure.code == ErrorCode::Hazard);
  return failure;
}

} // namespace

TEST_CASE("a correct kernel gives the same values and cycles for every seed and thread count") {
  const TestKernel kernel = pipelined();
  CHECK(wrongSeeds(kernel) == 0);
  const Outcome first = run(kernel, {.threads = 1}, 50), second = run(kernel, {3, 9, false}, 50);
  CHECK((first.isRight && second.isRight));
  CHECK(first.stats.tasks == 48);
  CHECK(first.stats.cycles == second.stats.cycles);
}

TEST_CASE("without any one flag or barrier, values go wrong and the detector names the pair") {
  const auto [from, to, earlier, later] = GENERATE(table<Pipe, Pipe, std::string, std::string>({
      {Pipe::MTE2, Pipe::V, "LoadVec", "MulS"},
      {Pipe::V, Pipe::MTE2, "LoadVec", "LoadVec"},
      {Pipe::V, Pipe::MTE3, "AddS", "StoreVec"},
      {Pipe::MTE3, Pipe::V, "StoreVec", "MulS"},
      {Pipe::V, Pipe::All, "MulS", "AddS"},
  }));
  TestKernel kernel = pipelined();
  eraseSync(kernel.block.body, from, to);
  CHECK(wrongSeeds(kernel) > 0);
  const Diagnostic hazard = hazardOf(kernel);
  CHECK_THAT(hazard.message, Contains("of UB") && Contains("nothing orders the two"));
  CHECK(hazard.notes.at(0).where.lineText == earlier);
  CHECK(hazard.where.lineText == later);
}

TEST_CASE("a store and a load of the same GM need a flag") {
  TestKernel k;
  k.buffer();
  const uint32_t y = k.buffer();
  const TileId zeros = k.tile(F32, 1, 8);
  k.issue({Fill, {zeros}, {k.real(0)}});
  k.barrier();
  k.issue(k.transfer(StoreVec, zeros, y, k.number(4)));
  k.issue(k.transfer(LoadVec, k.tile(F32, 1, 8), y));
  CHECK_THAT(
      hazardOf(k).message,
      Contains("TLOAD on MTE2: it reads bytes [16, 32) of its GM buffer, which TSTORE on MTE3 writes"));
}

TEST_CASE("the scalar unit writes the scratch of TSELS, so a barrier on V does not order that") {
  const auto selectingAfter = [](auto order) {
    TestKernel k;
    const TileId d = k.tile(F32, 1, 8), a = k.tile(F32, 1, 8), mask = k.tile(U8, 1, 1),
                 tmp = k.tile(F32, 1, 8);
    k.issue({Fill, {tmp}, {k.real(0)}});
    order(k);
    k.issue({SelectS, {d, mask, a, tmp}, {k.real(1)}});
    std::vector<Array> none;
    return diagnosticOf([&] { launch(encode(k.program()), none); });
  };
  const Diagnostic race = selectingAfter([](TestKernel &k) { k.barrier(Pipe::V); });
  CHECK_THAT(race.message, Contains("its scalar part writes") && Contains("TEXPANDS on V writes"));
  CHECK_THAT(race.fix, Contains("a flag from V to S"));
  CHECK(selectingAfter([](TestKernel &k) { k.handOver(Pipe::V, Pipe::S); }).message.empty());
}

TEST_CASE("misused flags and run-time limits are hazards") {
  TestKernel k;
  const uint32_t x = k.buffer();
  k.buffer();
  const TileId tile = k.tile(F32, 1, 8);
  const auto expect = [&](const char *message) { CHECK_THAT(hazardOf(k).message, Contains(message)); };
  SECTION("deadlock") {
    k.flag(WaitFlag, Pipe::V, Pipe::MTE2, k.number(3));
    expect("wait_flag(V, MTE2): deadlock: event 3 has not been set");
  }
  SECTION("left over, then set twice") {
    k.flag(SetFlag, Pipe::V, Pipe::S, k.number(1));
    expect("still set when the task ends");
    k.flag(SetFlag, Pipe::V, Pipe::S, k.number(1));
    expect("set twice");
  }
  SECTION("set again by a pipe that may run ahead") {
    k.handOver(Pipe::MTE2, Pipe::V);
    k.handOver(Pipe::MTE2, Pipe::V);
    expect("set_flag(MTE2, V): event 1 may be set again before its last wait has run");
  }
  SECTION("outside GM") {
    k.issue(k.transfer(LoadVec, tile, x, k.number(Trips * Width - 7)));
    expect("8 elements from offset 6137 of 'data', which has 6144");
  }
  SECTION("an empty tile") {
    k.block.tiles[tile].validRows = k.block.begin;
    k.issue({Fill, {tile}, {k.real(0)}});
    expect("valid extents 0 x 8");
  }
  SECTION("outside UB") {
    k.block.tiles[tile].address = k.compute(ScalarOp::Mul, k.block.end, k.number(192 * 1024));
    k.issue({Fill, {tile}, {k.real(0)}});
    expect("outside UB");
  }
}

TEST_CASE("a failed check is the user's error, and the first in program order") {
  TestKernel k;
  k.loop(k.block.begin, k.block.end, [&](Reg i) {
    const Reg inRange = k.compute(ScalarOp::Less, i, k.number(5));
    k.block.body.emplace_back(
        Check{inRange, ErrorCode::ViewOutOfRange, "index {} is too large", {i}, {"a.pto", 7}});
  });
  std::vector<Array> none;
  const Diagnostic failure = diagnosticOf([&] { launch(encode(k.program()), none, {.seed = 3}, 100); });
  CHECK(failure.code == ErrorCode::ViewOutOfRange);
  CHECK(failure.message == "index 5 is too large");
  CHECK(failure.where.line == 7);
  CHECK(failure.notes.empty());
}

TEST_CASE("padding, scratch and what an earlier task left are poison") {
  TestKernel k;
  const uint32_t y = k.buffer();
  const TileId a = k.tile(F32, 1, 16), sum = k.tile(F32, 1, 1), tmp = k.tile(F32, 1, 8),
               all = k.alias(a, 1, 32);
  k.block.tiles[all].cols = 32;
  k.issue({Fill, {k.alias(a, 1, 3)}, {k.real(1)}});
  k.issue({Fill, {tmp}, {k.real(1)}});
  k.barrier();
  k.issue({RowSum, {sum, k.alias(a, 1, 3), tmp}});
  k.barrier();
  k.issue(k.transfer(StoreVec, all, y, k.compute(ScalarOp::Mul, k.block.begin, k.number(32))));
  k.barrier();
  k.issue({Fill, {all}, {k.real(0)}});
  std::vector<Array> buffers = {Array(F32, 64)};
  launch(encode(k.program()), buffers, {.threads = 1, .checkHazards = false}, 2);
  for (int64_t i = 0; i < 64; ++i)
    CHECK((buffers[0][i] > 2 && buffers[0][i] < 3) == (i % 32 >= 3 && i % 32 != 16));
}

TEST_CASE("conflicting dispatches give wrong values in one wave, and never in two") {
  const std::unique_ptr<Device> device = createSimulator(encode(pipelined().program()));
  const auto wrongCount = [&](bool share) {
    int wrong = 0;
    for (uint64_t seed = 0; seed < 20; ++seed) {
      std::vector<Array> arrays(3, Array(F32, Trips * Width));
      std::byte *const pointers[] = {arrays[0].bytes.data(), arrays[1].bytes.data(), arrays[2].bytes.data()};
      const int64_t sizes[] = {4 * Trips * Width, 4 * Trips * Width};
      const Dispatch both[] = {{0, 1, {pointers, 2}, sizes, {}}, {0, 1, {pointers + 1, 2}, sizes, {}}};
      device->beginLaunch({.threads = 1, .seed = seed, .checkHazards = false});
      device->discard(arrays[1].bytes);
      device->runBatch(share ? std::vector<Wave>{both} : std::vector<Wave>{{both, 1}, {both + 1, 1}});
      wrong += arrays[2][0] != 3;
    }
    return wrong;
  };
  CHECK(wrongCount(false) == 0);
  CHECK(wrongCount(true) > 0);
}

TEST_CASE("pipes overlap in time unless barriers stall them") {
  TestKernel kernel = pipelined();
  const Machine &machine = machineFor(TargetKind::A2A3);
  const auto cycles = [&] {
    const std::vector<Counter> counters = run(kernel).stats.counters;
    return std::ranges::find(counters, "core_bound_cycles", &Counter::name)->value - machine.gmLatency;
  };
  // One trip's load, two vector instructions and store.
  constexpr int64_t Load = 70, Compute = (11 + 16 + 15) + (13 + 16 + 18), Store = 38;
  const int64_t inTurn = Trips * (Load + Compute + Store + 2 * machine.gmLatency);
  CHECK(cycles() >= Trips * Compute);
  CHECK(cycles() < inTurn / 2);
  kernel.barrier();
  Statement barrier = kernel.block.body.back();
  for (Statement &statement : kernel.block.body)
    if (auto *loop = std::get_if<Loop>(&statement))
      loop->body.push_back(barrier);
  CHECK(cycles() >= inTurn);
}

TEST_CASE("A5 has 56 vector cores, and a vector unit that needs and takes no barrier") {
  TestKernel kernel = pipelined();
  kernel.target = TargetKind::A5;
  CHECK_THAT(diagnosticOf([&] { run(kernel); }).message, Contains("that pipe has no barrier"));
  eraseSync(kernel.block.body, Pipe::V, Pipe::All);
  const Outcome outcome = run(kernel, {}, 60);
  CHECK(outcome.isRight);
  CHECK(wrongSeeds(kernel) == 0);
  CHECK(outcome.stats.tasks == 56);
  CHECK(outcome.stats.cycles > 0);
}
