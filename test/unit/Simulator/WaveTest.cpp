#include "Harness.h"
#include "Target/Ascend/Simulator/WaveRaces.h"

#include <catch2/catch.hpp>
#include <random>

using namespace ptoc;
using namespace ptoc::isa;
using Catch::Contains;
using enum DType;
using enum Opcode;

namespace {

constexpr int64_t Width = 8, Bytes = 4 * Width;

/// Each trip copies `Width` elements of its first buffer to its second, `step` further on than the last.
DeviceCode copier(int64_t step) {
  TestKernel k;
  const uint32_t x = k.buffer(), y = k.buffer();
  k.block.buffers = {"x", "y"};
  const TileId tile = k.tile(F32, 1, Width);
  k.issue(k.transfer(LoadVec, tile, x));
  k.barrier();
  k.issue(k.transfer(StoreVec, tile, y, k.compute(ScalarOp::Mul, k.block.begin, k.number(step))));
  return encode(k.program());
}

/// x to t, and t to y; t is the first temporary.
struct Chain {
  void run(bool inOneWave, uint64_t seed = 0) {
    const Dispatch calls[] = {{0, 1, {buffers.data(), 2}, sizes, {}, {allocations.data(), 2}},
                              {0, 1, {&buffers[1], 2}, sizes, {}, {&allocations[1], 2}}};
    device->beginLaunch({.seed = seed});
    for (int i : {1, 2})
      if (allocations[i] != 0)
        device->discard({buffers[i], Bytes});
    device->runBatch(inOneWave ? std::vector<Wave>{calls} : std::vector<Wave>{{calls, 1}, {calls + 1, 1}});
  }

  std::unique_ptr<Device> device = createSimulator(copier(0));
  Array memory{F32, 3 * Width};
  std::array<std::byte *, 3> buffers = {memory.bytes.data(), &memory.bytes[Bytes], &memory.bytes[2 * Bytes]};
  std::array<int64_t, 2> sizes = {Bytes, Bytes};
  std::array<uint64_t, 3> allocations = {0, 1, 0};
};

} // namespace

TEST_CASE("trips that store to the same bytes race, and neighbours do not") {
  std::vector<Array> buffers = {Array(F32, Width), Array(F32, 2 * Width)};
  CHECK(launch(copier(Width), buffers, {}, 2).tasks == 2);
  const Diagnostic race = diagnosticOf([&] { launch(copier(Width - 1), buffers, {}, 2); });
  CHECK(race.code == ErrorCode::Hazard);
  CHECK_THAT(race.message,
             Contains("TSTORE on MTE3: it writes bytes [28, 32) of 'y' in GM, which TSTORE on MTE3 writes"));
  CHECK_THAT(race.notes.at(1).message, Contains("trips [0, 1) of block 'test' on core 24"));
}

TEST_CASE_METHOD(Chain, "a dropped ordering between calls is a race under every seed") {
  CHECK_NOTHROW(run(false));
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Diagnostic race = diagnosticOf([&] { run(true, seed); });
    CHECK_THAT(race.message,
               Contains("TLOAD on MTE2: it reads bytes [0, 32) of 'x' in GM, which TSTORE on MTE3 writes"));
    CHECK(race.where.lineText == "LoadVec");
    CHECK(race.notes.at(0).where.lineText == "StoreVec");
  }
}

TEST_CASE_METHOD(Chain, "two live temporaries may not overlap, even in different waves") {
  allocations[2] = 2;
  CHECK_NOTHROW(run(false));
  buffers[2] -= 4;
  const Diagnostic overlap = diagnosticOf([&] { run(false); });
  CHECK(overlap.code == ErrorCode::Hazard);
  CHECK_THAT(overlap.message, Contains("overlaps bytes [28, 32) of the temporary"));
}

TEST_CASE("the sweep finds a race exactly when a search of all bytes does") {
  TestKernel k;
  const Instr instr = k.transfer(LoadVec, k.tile(F32, 1, 8), k.buffer());
  const Program program = k.program();
  std::array<std::byte, 512> memory{};
  std::byte *const buffer = memory.data();
  const Dispatch dispatch{0, 3, {&buffer, 1}, {}, {}};
  const std::vector<sim::Task> tasks(3, {{0, 0, 1}, &dispatch});

  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  int races = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<sim::TaskLog> logs(tasks.size());
    std::array<unsigned, memory.size()> users{}, writers{};
    for (int i = 0; i < 6; ++i) {
      const int64_t task = below(3), length = 1 + below(8);
      const sim::GmAccess access{
          {below(200), length, 1 + below(5), length + below(30)}, &instr, 0, below(3) == 0};
      logs[task].accesses.push_back(access);
      for (int64_t byte = 0; byte < access.region.lines * length; ++byte) {
        const int64_t address = access.region.start + byte / length * access.region.pitch + byte % length;
        users[address] |= 1U << task;
        writers[address] |= access.isWrite;
      }
    }
    const bool isSafe = std::ranges::equal(
        users, writers, [](unsigned all, unsigned writes) { return !writes || std::has_single_bit(all); });
    races += !isSafe;
    REQUIRE(diagnosticOf([&] { requireIndependent(program, tasks, logs); }).message.empty() == isSafe);
  }
  CHECK((races > 400 && races < 1600));
}

// The scalar unit reaches GM through a cache that no other core sees, so the detector would then need whole
// lines.
TEST_CASE("only DMAs write to GM") {
  for (const isa::Opcode opcode : isa::AllOpcodes)
    if (const isa::FormInfo &form = formOf(opcode); form.writesGm)
      CHECK(infoOf(opcode).pipe != isa::Pipe::S);
}
