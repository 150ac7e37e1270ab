#include "Target/Ascend/Device/TaskTable.h"
#include "../AscendIsa/TestKernel.h"

#include <catch2/catch.hpp>

#include <random>

using namespace ptoc;
using namespace ptoc_table;
using Catch::Contains;

namespace {

constexpr int CubeCores = 3, Cores = 9;
constexpr uint32_t VectorBlock = 0, CubeBlock = 1;

isa::Program twoBlocks() {
  isa::TestKernel k;
  const Reg ratio = k.variable("ratio", true);
  k.block.body.emplace_back(
      isa::Check{k.block.end, ErrorCode::InvalidValue, "{} of {}", {k.block.begin, ratio}});
  isa::Program program = k.program();
  program.blocks.push_back(isa::TestKernel(CoreKind::Cube).block);
  program.tasks.push_back({"cube", {CubeBlock}});
  return program;
}

/// Reads and writes a table as the cores do.
struct Reader {
  std::span<int64_t> words;

  const Header &header() const { return *reinterpret_cast<const Header *>(words.data()); }
  int64_t *reportOf(int core) const { return &words[LineWords + core * header().reportWords]; }
  int64_t startOf(int core) const { return words[header().starts + core]; }
  std::span<const Task> tasksOf(int core) const {
    return {reinterpret_cast<const Task *>(words.data() + startOf(core)),
            reinterpret_cast<const Task *>(words.data() + startOf(core + 1))};
  }
};

} // namespace

TEST_CASE("each trip is in the table once, on a core of its kind, and the cores' loads are even") {
  const isa::Program program = twoBlocks();
  vendor::TaskTable table(program, CubeCores);
  std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 50; ++round) {
    const std::array<int64_t, 8> numbers = {0, 1, 2, 3, 4, 5, 6, 7};
    std::vector<Dispatch> calls;
    std::vector<std::vector<int>> runs;
    for (const int64_t &number : numbers) {
      const auto block = static_cast<uint32_t>(random() % 2);
      calls.push_back({block, static_cast<int64_t>(1 + random() % 20), {}, {}, {&number, 1}});
      runs.emplace_back(calls.back().gridSize);
    }
    const std::array waves = {Wave(calls).first(5), Wave(calls).subspan(5)};
    table.fill(waves);

    const Reader reader{table.words()};
    std::array<int64_t, Cores> firstWaveTrips{};
    for (int core = 0; core < Cores; ++core) {
      CHECK(std::ranges::is_sorted(reader.tasksOf(core), {}, &Task::wave));
      for (const Task &task : reader.tasksOf(core)) {
        const int64_t number = reader.words[task.call + 1];
        CHECK(reader.words[task.call] == (core < CubeCores ? CubeBlock : VectorBlock));
        CHECK(task.wave == (number >= 5));
        firstWaveTrips[core] += task.wave == 0 ? task.end - task.begin : 0;
        for (int64_t trip = task.begin; trip < task.end; ++trip)
          ++runs[number].at(trip);
      }
    }
    for (const std::vector<int> &counts : runs)
      CHECK(counts == std::vector(counts.size(), 1));
    const std::span<const int64_t> trips = firstWaveTrips;
    for (const auto kind : {trips.first(CubeCores), trips.subspan(CubeCores)})
      CHECK(std::ranges::max(kind) - std::ranges::min(kind) <= 1);
  }
}

TEST_CASE("a wave starts with an alarm after a check, and drops the cache if it reads what was stored") {
  isa::TestKernel writer, reader;
  writer.issue(writer.transfer(isa::Opcode::StoreVec, writer.tile(DType::I32, 1, 8), writer.buffer()));
  reader.issue({.op = isa::Opcode::LoadScalar, .gm = {reader.buffer()}});
  isa::Program program = twoBlocks();
  for (const isa::TestKernel *each : {&writer, &reader}) {
    program.tasks.push_back({"more", {static_cast<uint32_t>(program.blocks.size())}});
    program.blocks.push_back(each->block);
  }
  std::array<std::byte, 2> memory{};
  std::byte *const stored = memory.data(), *const other = &memory[1];
  const std::array<Dispatch, 5> calls = {
      {{2, 1, {&stored, 1}}, {VectorBlock, 1}, {3, 1, {&other, 1}}, {3, 1, {&stored, 1}}, {VectorBlock, 1}}};
  std::vector<Wave> waves;
  waves.reserve(calls.size());
  for (const Dispatch &call : calls)
    waves.emplace_back(&call, 1);
  vendor::TaskTable table(program, CubeCores);
  table.fill(waves);
  for (size_t wave = 0; wave < waves.size(); ++wave) {
    CHECK((table.startOf(wave).alarm != 0) == (wave == 2));
    CHECK(table.startOf(wave).alarm % LineWords == 0);
    CHECK((table.startOf(wave).dropsCache != 0) == (wave == 3));
  }
}

TEST_CASE("the reports give the failure that is first in program order") {
  const isa::Program program = twoBlocks();
  vendor::TaskTable table(program, CubeCores);
  const std::array<Dispatch, 2> calls = {{{VectorBlock, 4}, {VectorBlock, 4}}};
  const Wave wave = calls;
  table.fill({&wave, 1});
  const Reader reader{table.words()};
  const auto outcome = [&] { return isa::diagnosticOf([&] { table.checkReports(); }).message; };
  const auto fail = [&](int core, int task, int64_t value) {
    const int64_t offset = reader.startOf(core) + task * static_cast<int64_t>(sizeof(Task) / sizeof(int64_t));
    std::ranges::copy(std::array<int64_t, 5>{CheckFailed, offset, 0, value, floatToWord(0.5F)},
                      reader.reportOf(core));
  };

  CHECK_THAT(outcome(), Contains("did not run on core 0 of 9"));
  for (int core = 0; core < Cores; ++core)
    reader.reportOf(core)[Outcome] = Finished;
  CHECK(outcome().empty());
  fail(3, 1, 30); // The second call has wrapped round to this core.
  CHECK(outcome() == "30 of 0.5");
  fail(8, 0, 80);
  CHECK(outcome() == "80 of 0.5");
  fail(5, 0, 50);
  CHECK(outcome() == "50 of 0.5");
}
