#include "Harness.h"

#include <catch2/catch.hpp>
#include <set>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;
using enum DType;
using enum Opcode;

namespace {

struct PoisonKernel : TestKernel {
  using TestKernel::TestKernel;

  void step(Instr instr) {
    issue(std::move(instr));
    barrier();
  }
  /// A tile whose first `rows` x `cols` are written.
  TileId partlyWritten(int64_t rows, int64_t cols) {
    const TileId whole = tile(F32, 8, 8);
    step({Fill, {alias(whole, rows, cols)}, {real(1)}});
    return whole;
  }
  /// The hazard, if any, once `stored` goes to GM.
  Diagnostic storing(TileId stored, Opcode op = StoreVec) const {
    PoisonKernel copy = *this;
    copy.step(copy.transfer(op, stored, data));
    std::vector<Array> buffers = {Array(F32, 1024)};
    return diagnosticOf([&] { launch(encode(copy.program()), buffers); });
  }
  /// Only the first `rows` x `cols` of `result` may be stored.
  void expectClean(TileId result, int64_t rows, int64_t cols) {
    CHECK(storing(alias(result, rows, cols)).message.empty());
    CHECK_THAT(storing(result).message, Contains("it stores poison"));
  }

  uint32_t data = buffer();
};

} // namespace

TEST_CASE_METHOD(PoisonKernel, "a report of poison names the store, the bytes and the first reader") {
  const TileId a = partlyWritten(8, 5), b = tile(F32, 8, 8);
  CHECK_THAT(storing(a).message,
             Contains("it stores poison: bytes [20, 32) of UB, which nothing has written"));
  step({Exp, {b, a}});
  step({Neg, {b, b}});
  const Diagnostic hazard = storing(b);
  CHECK(hazard.code == ErrorCode::Hazard);
  CHECK_THAT(hazard.message,
             Contains("bytes [276, 288) of UB, which come from bytes of UB that TEXP on V read"));
  CHECK(hazard.where.lineText == "StoreVec");
  CHECK(hazard.notes.at(0).where.lineText == "Exp");
}

TEST_CASE("what a trip of the grid leaves on chip is poison to the next") {
  const bool isWrittenAhead = GENERATE(false, true);
  PoisonKernel k;
  const TileId a = k.tile(F32, 1, 8);
  if (isWrittenAhead)
    k.step({Fill, {a}, {k.real(1)}});
  k.loop(k.block.begin, k.block.end, [&](Reg trip) {
    if (!isWrittenAhead)
      k.loop(trip, k.compute(ScalarOp::Add, k.block.begin, k.number(1)), // Only in the task's first trip.
             [&](Reg) { k.step({Fill, {a}, {k.real(1)}}); });
    k.step(k.transfer(StoreVec, a, k.data, k.compute(ScalarOp::Mul, trip, k.number(8))));
  });
  std::vector<Array> buffers = {Array(F32, 1024)};
  const std::string hazard = diagnosticOf([&] { launch(encode(k.program()), buffers, {}, 96); }).message;
  if (isWrittenAhead)
    CHECK(hazard.empty());
  else
    CHECK_THAT(hazard,
               Contains("bytes [0, 32) of UB, which come from what an earlier trip of the grid left"));
}

TEST_CASE_METHOD(PoisonKernel, "poison reaches just the elements that depend on it") {
  const TileId d = tile(F32, 8, 8), tmp = tile(F32, 32, 64);
  SECTION("elementwise, in place") {
    const TileId a = partlyWritten(8, 5);
    step({Add, {a, a, partlyWritten(3, 8)}});
    expectClean(a, 3, 5);
  }
  SECTION("along rows") {
    step({RowSum, {alias(d, 8, 1), partlyWritten(3, 8), tmp}});
    expectClean(alias(d, 8, 1), 3, 1);
    CHECK_THAT(storing(alias(tmp, 1, 1)).message, Contains("scratch or padding that TROWSUM on V clobbered"));
  }
  SECTION("down columns") {
    step({ColMax, {alias(d, 1, 8), partlyWritten(8, 5)}});
    expectClean(alias(d, 1, 8), 1, 5);
  }
  SECTION("transposed") {
    step({Transpose, {d, partlyWritten(3, 5), tmp}});
    expectClean(d, 5, 3);
  }
  SECTION("compared, and selected or not") {
    const TileId a = partlyWritten(3, 5), mask = tile(U8, 8, 1);
    step({.op = CompareS, .tiles = {mask, a}, .scalars = {real(1)}, .compare = CompareMode::Eq});
    step({SelectS, {d, mask, a, tile(F32, 1, 8)}, {real(0)}});
    expectClean(d, 3, 5);
  }
  SECTION("compared in some lanes of a byte, which select among clean values") {
    const TileId mask = tile(U8, 8, 1), clean = partlyWritten(8, 8);
    step({.op = CompareS,
          .tiles = {mask, partlyWritten(8, 5)},
          .scalars = {real(1)},
          .compare = CompareMode::Eq});
    step({SelectS, {d, mask, clean, tile(F32, 1, 8)}, {real(0)}});
    expectClean(d, 8, 5);
  }
}

TEST_CASE_METHOD(PoisonKernel, "poison may not become a scalar") {
  const TileId a = partlyWritten(8, 5);
  step({.op = GetValue, .tiles = {a}, .scalars = {number(12)}, .result = variable("", true)});
  CHECK(storing(alias(a, 1, 1)).message.empty());
  step({.op = GetValue, .tiles = {a}, .scalars = {number(13)}, .result = variable("", true)});
  CHECK_THAT(storing(alias(a, 1, 1)).message,
             Contains("GetValue on S: it reads poison: bytes [52, 56) of UB"));
}

TEST_CASE("a product is poison where a row or a column of its operands is") {
  PoisonKernel k(CoreKind::Cube);
  const auto operand = [&](Opcode extract, Memory memory, Layout layout, int64_t rows, int64_t cols) {
    const TileId panel = k.tile(F16, 32, 32, layout, Memory::L1),
                 fed = k.tile(F16, 32, 32, Layout::Fractal, memory);
    k.step(k.transfer(LoadMat, k.alias(panel, rows, cols), k.data));
    k.step({extract, {fed, panel}, {k.number(0), k.number(0)}});
    return fed;
  };
  const auto [depth, cols, isClean] =
      GENERATE(table<int, int, bool>({{32, 32, true}, {31, 32, false}, {32, 31, false}}));
  const TileId a = operand(ExtractLeft, Memory::L0A, Layout::NZ, 20, depth);
  const TileId b = operand(ExtractRight, Memory::L0B, Layout::ZN, 32, cols);
  const TileId c = k.tile(F32, 32, 32, Layout::Fractal, Memory::L0C);
  k.step({Matmul, {c, a, b}});
  CHECK(k.storing(k.alias(c, 20, 32), StoreAcc).message.empty() == isClean);
  CHECK_THAT(k.storing(c, StoreAcc).message, Contains("of L0C"));
}

TEST_CASE_METHOD(PoisonKernel, "unwritten workspace is poison, and without checks it varies with the seed") {
  const uint32_t y = buffer();
  const TileId ones = partlyWritten(8, 8), loaded = tile(F32, 1, 8);
  const int64_t stored = GENERATE(5, 6);
  step(transfer(StoreVec, alias(ones, 1, 5), data));
  step(transfer(LoadVec, loaded, data));
  step(transfer(StoreVec, alias(loaded, 1, stored), y));

  const std::unique_ptr<Device> device = createSimulator(encode(program()));
  Array temporary(F32, 8), output(F32, 8);
  const auto run = [&](const DeviceOptions &options) {
    std::byte *const buffers[] = {temporary.bytes.data(), output.bytes.data()};
    const int64_t sizes[] = {32, 32};
    const Dispatch dispatch{0, 1, buffers, sizes, {}};
    const Wave wave(&dispatch, 1);
    device->beginLaunch(options);
    device->discard(temporary.bytes);
    device->runBatch({&wave, 1});
    return output.values();
  };
  const std::string message = diagnosticOf([&] { run({}); }).message;
  CHECK(message.ends_with("the temporary 'data' that TLOAD on MTE2 read before anything wrote them") ==
        (stored == 6));
  CHECK(message.empty() == (stored == 5));
  std::set<std::vector<double>> results;
  for (uint64_t seed = 0; seed < 4; ++seed)
    results.insert(run({.seed = seed, .checkHazards = false}));
  CHECK(results.size() == (stored == 5 ? 1 : 4));
}
