// What the emulator takes for ordered. These need no headers.
#include "Target/Ascend/Emulator/History.h"
#include "Target/Ascend/Emulator/ScalarCaches.h"
#include "Target/Ascend/Emulator/Signals.h"

#include <catch2/catch.hpp>
#include <random>

using namespace ptoc::emu;
using Catch::Contains;
using ptoc::isa::Pipe;

namespace {

std::string faultOf(auto action) {
  try {
    action();
  } catch (const Fault &fault) {
    return fault.what;
  }
  return {};
}

/// One group of cores and one memory.
struct Group {
  /// Says whether the access races, and records it.
  bool races(int core, Pipe pipe, bool isWrite, ByteRange bytes = {0, 32}) {
    const AccessStamp access{core, pipe, pipes[core].epochOf(pipe), ++step, "test"};
    const bool found = history.findConflict(bytes, isWrite, access, pipes[core]).has_value();
    history.record(bytes, isWrite, access);
    return found;
  }

  std::array<Pipes, 3> pipes = {Pipes(0, 3), Pipes(1, 3), Pipes(2, 3)};
  Signals signals{1};
  History history;
  int step = 0;
};

constexpr bool Reads = false, Writes = true;

} // namespace

TEST_CASE("a map of runs holds what an array would") {
  std::minstd_rand random(1);
  ByteMap<int> map;
  std::array<int, 40> plain{};
  int wrong = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const auto begin = static_cast<int64_t>(random() % 32),
               end = begin + 1 + static_cast<int64_t>(random() % 8);
    const auto value = static_cast<int>(1 + random() % 3);
    map.assign({begin, end}, value);
    std::fill(plain.begin() + begin, plain.begin() + end, value);
    for (int64_t at = 0; at < std::ssize(plain); ++at) {
      const auto found = map.find({at, at + 1}, [](int) { return true; });
      wrong += (found ? found->value : 0) != plain[at];
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_METHOD(Group, "a flag orders only what came before it, and only for the pipe that waits") {
  CHECK(!races(1, Pipe::MTE2, Writes));
  pipes[1].setFlag(Pipe::MTE2, Pipe::V, 1);
  CHECK(!races(1, Pipe::MTE2, Writes, {32, 64}));
  pipes[1].waitFlag(Pipe::MTE2, Pipe::V, 1);
  CHECK(!races(1, Pipe::V, Reads));
  CHECK(races(1, Pipe::V, Reads, {63, 70}));
  CHECK(races(1, Pipe::S, Reads));
}

TEST_CASE_METHOD(Group, "only the scalar unit keeps its own order") {
  CHECK(!races(1, Pipe::S, Writes, {64, 68}));
  CHECK(!races(1, Pipe::S, Reads, {64, 68}));
  CHECK(!races(1, Pipe::V, Reads));
  CHECK(races(1, Pipe::V, Writes));
  pipes[1].barrier(Pipe::V);
  CHECK(!races(1, Pipe::V, Writes));
}

TEST_CASE_METHOD(Group, "a cube core's wait needs a signal from each lane, and then follows both") {
  CHECK(!races(1, Pipe::MTE3, Writes));
  CHECK(!races(2, Pipe::MTE3, Writes, {32, 64}));
  signals.send(1, 2, 5, pipes[1].tell(Pipe::MTE3));
  CHECK(!signals.tryToReceive(0, 5));
  CHECK_THAT(faultOf([&] { signals.requireNoneLeft(1); }), Contains("no other core joins"));
  signals.send(2, 2, 5, pipes[2].tell(Pipe::MTE3));
  pipes[0].learn(signals.tryToReceive(0, 5).value());
  CHECK(!races(0, Pipe::MTE2, Reads, {0, 64}));
  CHECK(races(2, Pipe::MTE2, Reads));
}

TEST_CASE("a scalar cache is stale after a DMA, until its line is dropped") {
  ScalarCaches caches;
  const auto read = [&](int core) { return faultOf([&] { caches.access(core, 128, Reads); }); };
  CHECK_THAT(read(0), Contains("from an earlier kernel"));
  for (int core : {0, 1})
    caches.flush(core, std::nullopt);
  CHECK(read(0).empty());
  caches.bypass({192, 256}, Writes);
  CHECK(read(0).empty());
  caches.bypass({191, 192}, Writes);
  CHECK_THAT(read(0), Contains("from before it was written"));
  caches.flush(0, 128);
  caches.access(0, 128, Writes);
  CHECK_THAT(read(1), Contains("core 0 has written that line"));
  CHECK_THAT(faultOf([&] { caches.requireWrittenBack(0); }), Contains("no dcci writes back"));
}
