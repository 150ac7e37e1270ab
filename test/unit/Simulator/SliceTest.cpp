#include "Target/Ascend/Simulator/Slice.h"
#include "Harness.h"

#include <catch2/catch.hpp>

using namespace ptoc;
using namespace ptoc::isa;
using enum DType;
using enum Opcode;

namespace {

/// y = x[index[0]], a row of 8.
Program lookup() {
  TestKernel k;
  const uint32_t index = k.buffer(), x = k.buffer(), y = k.buffer();
  const TileId indices = k.tile(I32, 1, 8), row = k.tile(F32, 1, 8);
  const Reg chosen = k.variable();
  k.issue(k.transfer(LoadVec, indices, index));
  k.issue({.op = GetValue, .tiles = {indices}, .scalars = {k.number(0)}, .result = chosen});
  k.issue(k.transfer(LoadVec, row, x, k.compute(ScalarOp::Mul, chosen, k.number(8))));
  k.issue(k.transfer(StoreVec, row, y));
  return k.program();
}

} // namespace

TEST_CASE("an estimate computes only what reaches an address or control flow") {
  const Program program = lookup();
  control::Program control{{{1, true}, {.isFloat = true}, {}}, 3, {}};
  control.body.push_back({control::Call{0, 0, {0, 1, 2}}});
  const auto expect = [&](const std::vector<bool> &buffers, size_t instrs) {
    const sim::Slice slice = sim::sliceForTiming(program, control);
    CHECK(slice.buffers == buffers);
    CHECK(slice.instrs.size() == instrs);
  };
  expect({true, false, false}, 2);
  control.body.push_back({control::ReadScalar{1, 2, F32, 0}});
  expect({true, false, false}, 2);
  control.body.push_back({ScalarInstr{ScalarOp::FloatLess, 2, 1, 1}});
  expect({true, true, true}, 4);
}
