#include "Harness.h"

#include <catch2/catch.hpp>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;
using enum DType;
using enum Opcode;

namespace {

constexpr int64_t Side = 16;

/// Each vector core copies its half of `x` to `t`, which the cube core then loads.
struct MixedTask {
  MixedTask() {
    for (TestKernel *side : {&cube, &vector})
      side->block.buffers = {"x", "t"};
    vector.block.scalars = {half};
  }

  static void flag(TestKernel &side, Opcode op, Pipe pipe = Pipe::S) {
    side.issue({.op = op, .scalars = {side.number(0)}, .from = pipe});
  }
  void produce(int64_t halfStep = Side * Side / 2) {
    const TileId rows = vector.tile(F32, Side / 2, Side);
    const Reg offset = vector.compute(ScalarOp::Mul, half, vector.number(halfStep));
    vector.issue(vector.transfer(LoadVec, rows, 0, offset));
    vector.handOver(Pipe::MTE2, Pipe::MTE3);
    vector.issue(vector.transfer(StoreVec, rows, 1, offset));
  }
  void consume() {
    cube.issue(cube.transfer(LoadMat, cube.tile(F32, Side, Side, Layout::NZ, Memory::L1), 1));
  }

  Program program() const {
    Program both = cube.program();
    both.blocks.push_back(vector.block);
    both.tasks[0].blocks.push_back(1);
    both.points.resize(std::max(cube.points.size(), vector.points.size()));
    return both;
  }
  int64_t cycles() const {
    std::vector<Array> buffers(2, Array(F32, Side * Side));
    return launch(encode(program()), buffers).cycles.value_or(0);
  }
  std::string failure() const {
    return diagnosticOf([&] { cycles(); }).message;
  }

  TestKernel cube{CoreKind::Cube}, vector;
  Reg half = vector.variable("half");
};

} // namespace

TEST_CASE_METHOD(MixedTask, "a cross-core flag orders only the pipe that signals") {
  const Pipe pipe = GENERATE(Pipe::MTE3, Pipe::MTE2);
  produce();
  flag(vector, SignalGroup, pipe);
  flag(cube, WaitGroup);
  consume();
  if (pipe == Pipe::MTE3)
    CHECK(failure().empty());
  else
    CHECK_THAT(failure(),
               Contains("which TSTORE on MTE3 writes on another core, and nothing orders the two"));
}

TEST_CASE_METHOD(MixedTask, "nothing orders the two halves") {
  produce(Side);
  flag(vector, SignalGroup, Pipe::MTE3);
  flag(cube, WaitGroup);
  CHECK_THAT(failure(), Contains("TSTORE on MTE3: it writes bytes [64, 128)") && Contains("on another core"));
}

TEST_CASE_METHOD(MixedTask, "sides that both wait first deadlock") {
  for (TestKernel *side : {&cube, &vector}) {
    flag(*side, WaitGroup);
    flag(*side, SignalGroup, Pipe::MTE2);
  }
  CHECK_THAT(failure(), Contains("deadlock"));
}

TEST_CASE_METHOD(MixedTask, "signals must be taken, and fit their counter") {
  const int signals = GENERATE(2, MaxCrossCoreCount + 1);
  for (int i = 0; i < signals; ++i)
    flag(cube, SignalGroup, Pipe::FIX);
  flag(vector, WaitGroup);
  CHECK_THAT(failure(), Contains(signals == 2 ? "never waits for this signal" : "may count beyond 15"));
}

TEST_CASE_METHOD(MixedTask, "a signal takes the latency of GM to arrive") {
  const auto afterAnotherRoundTrip = [&] {
    flag(cube, SignalGroup, Pipe::FIX);
    flag(vector, WaitGroup);
    flag(vector, SignalGroup, Pipe::MTE3);
    flag(cube, WaitGroup);
    return cycles();
  };
  const int64_t once = afterAnotherRoundTrip();
  CHECK(afterAnotherRoundTrip() - once == 2 * (machineFor(TargetKind::A2A3).gmLatency + 1));
}

TEST_CASE_METHOD(MixedTask, "a block with cross-core flags needs its partner") {
  flag(cube, WaitGroup);
  CHECK_THAT(diagnosticOf([&] { verify(cube.program()); }).message, Contains("no side of a mixed task"));
}

TEST_CASE_METHOD(MixedTask, "both sides run, also if they have no flags") {
  produce();
  std::vector<Array> buffers = {Array(F32, std::vector<double>(Side * Side, 3)), Array(F32, Side * Side)};
  CHECK(launch(encode(program()), buffers).tasks == 3);
  CHECK(buffers[1].values() == buffers[0].values());
}

TEST_CASE_METHOD(MixedTask, "neither side may read a scalar from what the other writes") {
  produce();
  cube.issue({.op = LoadScalar, .gm = {1, I32, cube.number(0)}, .result = cube.variable()});
  CHECK_THAT(failure(), Contains("reads a scalar from 't', which its task writes"));
}
