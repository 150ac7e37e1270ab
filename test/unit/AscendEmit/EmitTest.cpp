#include "../AscendIsa/TestKernel.h"
#include "Target/Ascend/Emit/EmitCpp.h"

#include <catch2/catch.hpp>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;

TEST_CASE("tiles are declared where they are used, and single-use scalars are folded") {
  TestKernel k;
  const uint32_t x = k.buffer();
  k.loop(k.block.begin, k.block.end, [&](Reg i) {
    const Reg back = k.compute(ScalarOp::Sub, k.number(100), k.compute(ScalarOp::Sub, i, k.number(1)));
    const TileId tile = k.tile(DType::F16, 4, 20);
    k.block.tiles[tile].address =
        k.compute(ScalarOp::Mul, k.compute(ScalarOp::Mod, back, k.number(2)), k.number(256));
    k.compute(ScalarOp::Xor, i, i);
    k.issue(k.transfer(Opcode::LoadVec, tile, x,
                       k.compute(ScalarOp::Mul, k.compute(ScalarOp::Add, back, i), k.number(80))));
    k.handOver(Pipe::MTE2, Pipe::V);
    k.issue({Opcode::MulS, {tile, tile}, {k.real(2)}});
  });
  CHECK_THAT(emitCpp(k.program()).at(0).text, Contains(R"(
  for (int64_t i_2 = begin; i_2 < end; ++i_2) {
    const int64_t s_7 = 100 - (i_2 - 1);
    // test.pto:1: LoadVec
    VecTile<half, 4, 32, 4, DYNAMIC> tile_t0(20);
    TASSIGN(tile_t0, floorMod(s_7, 2) * 256);
    auto window0 = gmRows(data_gm + (s_7 + i_2) * 80, 20, 4, 20);
    TLOAD(tile_t0, window0);
    // test.pto:2: SetFlag
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
    // test.pto:3: WaitFlag
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
    // test.pto:4: MulS
    TMULS(tile_t0, tile_t0, half(2.0f));
  }
)"));
}

TEST_CASE("the user's text stays text") {
  TestKernel k;
  k.block.name = "../9 lives";
  k.block.buffers = {"class", "class", "\xE4\xB8\xAD"};
  k.barrier();
  Program program = k.program();
  program.points[0].lineText = "  y = x # C:\\dir\\ ";
  program.labels = {"*/ one\ntwo"};
  std::get<Instr>(program.blocks[0].body[0]).origin.label = 0;
  program.blocks.push_back(Block(program.blocks[0]));

  const std::vector<SourceFile> files = emitCpp(program);
  CHECK(files[0].name == "lives.cpp");
  CHECK(files[1].name == "lives2.cpp");
  CHECK(files[2].name == "launcher.cpp");
  CHECK_THAT(files[2].text, Contains("#include \"lives2.cpp\""));
  CHECK_THAT(
      files[0].text,
      Contains("run_lives(__gm__ uint8_t *class_gm, __gm__ uint8_t *class_gm2, __gm__ uint8_t *buffer_gm,"));
  CHECK_THAT(files[0].text,
             Contains("  // [*/ one two]\n  // test.pto:1: y = x # C:\\dir\\ //\n  pipe_barrier"));
}

TEST_CASE("a failed check reports its values and leaves no flag set") {
  TestKernel k;
  const Reg scale = k.variable("scale", true);
  k.block.scalars = {scale};
  k.flag(Opcode::SetFlag, Pipe::V, Pipe::MTE2, k.number(2));
  const Reg last = k.compute(ScalarOp::Sub, k.block.end, k.number(1));
  k.block.body.emplace_back(Check{k.block.begin, ErrorCode::AssertionFailed, "first"});
  k.block.body.emplace_back(Check{k.block.end, ErrorCode::InvalidValue, "{} and {}", {last, scale}});
  k.flag(Opcode::WaitFlag, Pipe::V, Pipe::MTE2, k.number(2));

  const std::vector<SourceFile> files = emitCpp(k.program());
  CHECK_THAT(files[0].text, Contains("Flags<PIPE_V, PIPE_MTE2> V_to_MTE2;") &&
                                Contains("V_to_MTE2.set(2);") &&
                                Contains("return report.fail(1, end - 1, scale_2);"));
  CHECK_THAT(files[1].text, Contains("case 0: return run_test(call.real(0), begin, end, report);"));
}

TEST_CASE("no shape reaches a path of the device headers that would cut a field or fail to compile") {
  TestKernel k;
  const auto text = [&] { return emitCpp(k.program()).at(0).text; };
  const auto addRow = [&](int64_t rows, int64_t cols) {
    const TileId tile = k.tile(DType::F32, rows, cols);
    k.issue({Opcode::ColExpandAdd, {tile, tile, k.tile(DType::F32, 1, cols)}});
  };
  SECTION("255 blocks of pitch, and 255 rows") {
    addRow(2, 2040);
    addRow(255, 8);
    CHECK_THAT(text(), !Contains("DYNAMIC"));
  }
  SECTION("256 blocks of pitch") {
    addRow(2, 2048);
    CHECK_THAT(text(), Contains("VecTile<float, 2, 2048, 2, DYNAMIC> view0(2048);") &&
                           Contains("TCOLEXPANDADD(view0,"));
  }
  SECTION("256 rows") {
    addRow(256, 8);
    CHECK_THAT(text(), Contains(R"(
  for (int64_t row0 = 0; row0 < 256; row0 += 128) {
    VecTile<float, 128, 8, DYNAMIC, 8> strip1(minInt(128, 256 - row0));
    TASSIGN(strip1, 0 + row0 * 32);
)") && Contains("TCOLEXPANDADD(strip1, strip2, tile_t1);"));
  }
  SECTION("two sources with 256 rows, only if those are ragged") {
    const TileId whole = k.tile(DType::F32, 256, 8), ragged = k.alias(whole, 256, 7);
    k.issue({Opcode::Add, {whole, whole, whole}});
    k.issue({Opcode::Mul, {ragged, ragged, ragged}});
    CHECK_THAT(text(), Contains("TADD(tile_t0,") && Contains("TMUL(strip1, strip2, strip3);"));
  }
  SECTION("types that A5 refuses") {
    k.target = TargetKind::A5;
    const TileId half = k.tile(DType::BF16, 1, 16);
    k.issue({Opcode::Move, {k.tile(DType::I64, 1, 3), k.tile(DType::I64, 1, 3)}});
    k.issue(
        {Opcode::SelectS, {half, k.tile(DType::U8, 1, 2), half, k.tile(DType::BF16, 1, 16)}, {k.real(1)}});
    CHECK_THAT(text(), Contains("VecTile<int32_t, 1, 8, 1, DYNAMIC> view0(3 * 2);") &&
                           !Contains("bfloat16_t") && Contains("__builtin_bit_cast(int16_t, toBf16(1.0f))"));
  }
}

TEST_CASE("the dispatcher resets the modes that an earlier kernel may have left") {
  const std::vector<SourceFile> files = emitCpp(TestKernel().program());
  CHECK_THAT(std::ranges::find(files, "ptoc_dispatch.hpp", &SourceFile::name)->text,
             Contains("set_mask_norm();") && Contains("set_vector_mask(-1, -1);") &&
                 Contains("set_atomic_none();"));
}
