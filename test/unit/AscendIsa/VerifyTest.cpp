#include "TestKernel.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;
using enum DType;

namespace {

std::string rejection(const TestKernel &kernel) {
  return diagnosticOf([&] { verify(kernel.program()); }).message;
}

} // namespace

TEST_CASE("verify refuses what the device headers refuse") {
  TestKernel k;
  const TileId a = k.tile(F32, 4, 128), b = k.tile(F32, 4, 128);
  const auto expect = [&](Instr instr, const char *message) {
    TestKernel copy = k;
    copy.issue(std::move(instr));
    CHECK_THAT(rejection(copy), Contains(message));
  };
  const TileId half = k.tile(BF16, 4, 128), whole = k.tile(I32, 4, 128), mask = k.tile(U8, 4, 16);
  expect({Opcode::Add, {half, half, half}}, "operand 1 cannot be bf16");
  expect({Opcode::Add, {a, b}}, "it takes 3 tiles");
  expect({Opcode::Add, {a, b, k.tile(F32, 4, 100)}},
         "operand 3 has valid extents 4 x 100, but needs 4 x 128");
  expect({Opcode::Exp, {k.alias(a, 0, 128), b}}, "has valid extents 0 x 128");
  expect({Opcode::Convert, {k.tile(F16, 4, 128), half}}, "no conversion from bf16 to f16");
  expect({.op = Opcode::Compare, .tiles = {mask, whole, whole}, .compare = CompareMode::Lt},
         "no ordered comparison");
  expect({Opcode::DivS, {a, a}, {k.real(2)}}, "operand 1 overlaps operand 2");
  expect({Opcode::AddS, {a, a}, {k.number(2)}}, "should be a float");
  expect({Opcode::AddS, {a, a}, {k.variable("", true)}}, "is read where it is not set");
  expect({Opcode::RowSum, {k.tile(F32, 4, 1), a, k.tile(F32, 1, 8)}}, "scratch of at least 4 x 64 f32");
  expect({Opcode::RowExpandAdd, {a, a, k.tile(F32, 4, 1), b}}, "operand 3 cannot be RowMajor");
  expect({Opcode::LoadVec, {a}, {}, {k.buffer(), F32, k.number(0), {{k.number(4), k.number(64)}}}},
         "stride 64 is outside 128");
  expect({.op = Opcode::SetFlag, .scalars = {k.number(0)}, .from = Pipe::V, .to = Pipe::S},
         "event id 0 is outside 1 to 7");
  expect({.op = Opcode::SetFlag, .scalars = {k.number(1)}, .from = Pipe::V, .to = Pipe::M},
         "pipes of its core");
  k.block.tiles[a].address = k.number(16);
  expect({Opcode::Exp, {a, b}}, "misaligned or outside UB");
  k.block.tiles[a].address = k.number(191 * 1024);
  expect({Opcode::Exp, {a, b}}, "misaligned or outside UB");
  k.block.tiles[a].cols = 130;
  CHECK_THAT(rejection(k), Contains("is no multiple of 1 x 8"));
}

TEST_CASE("a register ends with its body") {
  TestKernel k;
  Reg inner = 0;
  k.loop(k.block.begin, k.block.end, [&](Reg i) { inner = k.compute(ScalarOp::Add, i, i); });
  CHECK(rejection(k).empty());
  k.compute(ScalarOp::Add, inner, inner);
  CHECK_THAT(rejection(k), Contains("is read where it is not set"));
}

TEST_CASE("regions overlap exactly when they share a byte") {
  std::minstd_rand random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto bytesOf = [](const Region &region) {
    std::set<int64_t> bytes;
    for (int64_t i = 0; i < region.lines * region.lineBytes; ++i)
      bytes.insert(region.start + i / region.lineBytes * region.pitch + i % region.lineBytes);
    return bytes;
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const Region a{below(30), 1 + below(4), 1 + below(5), 4 + below(4)},
        b{below(30), 1 + below(4), 1 + below(5), 4 + below(4)};
    const std::set<int64_t> inA = bytesOf(a), inB = bytesOf(b);
    REQUIRE(overlap(a, b) == std::ranges::any_of(inA, [&](int64_t byte) { return inB.contains(byte); }));
    if (const auto common = findOverlap(a, b))
      REQUIRE((inA.contains(common->begin) && inB.contains(common->begin) && inB.contains(common->end - 1)));
  }
}

TEST_CASE("verify refuses shapes that overflow a field in the device headers") {
  TestKernel k;
  SECTION("more repeats in a row than 8 bits hold") {
    const TileId wide = k.alias(k.tile(F32, 2, 16392), 2, 16384);
    k.issue({Opcode::Add, {wide, wide, wide}});
    CHECK_THAT(rejection(k), Contains("at most 65280 bytes in each"));
  }
  SECTION("a source whose pitch is too long for the destination's path") {
    k.issue({Opcode::Exp, {k.tile(F32, 8, 100), k.alias(k.tile(F32, 8, 2048), 8, 100)}});
    CHECK_THAT(rejection(k), Contains("the capacities must be equal"));
  }
  SECTION("a comparison that reads on past the end of UB") {
    const TileId mask = k.tile(U8, 1, 1), last = k.tile(F32, 1, 8);
    k.block.tiles[last].address = k.number(192 * 1024 - 32);
    k.issue({Opcode::CompareS, {mask, last}, {k.real(0)}});
    CHECK_THAT(rejection(k), Contains("is read in whole repeats"));
  }
  SECTION("an outer axis that spans 2^32 elements") {
    const std::vector<GmAxis> axes = {{k.number(5), k.number(1 << 30)}, {k.number(1), k.number(8)}};
    k.issue({Opcode::LoadVec, {k.tile(F32, 5, 8)}, {}, {k.buffer(), F32, k.number(0), axes}});
    CHECK_THAT(rejection(k), Contains("count in 32 bits"));
  }
}

TEST_CASE("an image of version 1 gets an ordering before each TSELS") {
  const bool usesTheFlag = GENERATE(false, true);
  TestKernel k;
  if (usesTheFlag)
    k.handOver(Pipe::V, Pipe::S);
  k.loop(k.block.begin, k.block.end, [&](Reg) {
    k.issue({Opcode::SelectS,
             {k.tile(F32, 1, 8), k.tile(U8, 1, 1), k.tile(F32, 1, 8), k.tile(F32, 1, 8)},
             {k.real(1)}});
  });
  const auto loopOf = [](const DeviceCode &code) {
    const Program program = decode(code);
    verify(program);
    std::vector<Opcode> ops;
    for (const Statement &statement : std::get<Loop>(program.blocks[0].body.back()).body)
      ops.push_back(std::get<Instr>(statement).op);
    return ops;
  };
  using enum Opcode;
  DeviceCode code = encode(k.program());
  CHECK(!isOutdated(code));
  CHECK(loopOf(code) == std::vector{SelectS});
  code.image[1] = 1; // The first item of the CBOR array.
  CHECK(isOutdated(code));
  CHECK(loopOf(code) ==
        (usesTheFlag ? std::vector{Barrier, SelectS} : std::vector{SetFlag, WaitFlag, SelectS}));
}
