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
