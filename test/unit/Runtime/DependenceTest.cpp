#include "Recording.h"

#include <map>
#include <random>
#include <set>
#include <utility>

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;

namespace {

struct TrialAccess {
  bool isWrite;
  int64_t offset;
  std::vector<std::pair<int64_t, int64_t>> axes;
  uint32_t elementSize = 4;

  std::set<int64_t> bytes() const {
    std::set<int64_t> all;
    for (int64_t byte = 0; byte < elementSize; ++byte)
      all.insert(offset * elementSize + byte);
    for (const auto &[extent, stride] : axes)
      for (int64_t byte : std::exchange(all, {}))
        for (int64_t step = 0; step < extent; ++step)
          all.insert(byte + step * stride * elementSize);
    return all;
  }
};
using Accesses = std::vector<TrialAccess>;

/// The wave of each call, in program order.
std::vector<int> schedule(const std::vector<Accesses> &calls) {
  OneTensor k;
  Body body;
  for (const Accesses &accesses : calls) {
    std::vector<Footprint> footprints;
    for (const TrialAccess &access : accesses)
      footprints.push_back(
          k.window(0, access.isWrite, k.constant(access.offset), access.axes, access.elementSize));
    body.push_back(k.call(footprints));
  }
  std::vector<int> waves(calls.size());
  for (const RecordedCall &call : k.launch(body).calls)
    waves[call.block] = call.wave;
  return waves;
}

/// For each call, the earlier ones that it conflicts with, found byte by byte.
std::vector<std::vector<size_t>> conflictsOf(const std::vector<Accesses> &calls) {
  std::vector<std::vector<size_t>> earlier(calls.size());
  std::map<int64_t, std::vector<std::pair<size_t, bool>>> history;
  for (size_t call = 0; call < calls.size(); ++call) {
    for (const TrialAccess &access : calls[call]) {
      for (int64_t byte : access.bytes()) {
        for (const auto &[other, wrote] : history[byte])
          if (other != call && (wrote || access.isWrite))
            earlier[call].push_back(other);
        history[byte].emplace_back(call, access.isWrite);
      }
    }
  }
  return earlier;
}

template <typename Generate>
std::vector<Accesses> randomCalls(std::mt19937 &random, Generate generate) {
  std::vector<Accesses> calls(40);
  for (Accesses &accesses : calls)
    std::generate_n(std::back_inserter(accesses), 1 + random() % 2, generate);
  return calls;
}

} // namespace

TEST_CASE("reads share a wave, and each kind of conflict starts a new one") {
  const TrialAccess read{false, 0, {{8, 1}}}, write{true, 4, {{8, 1}}}, empty{true, 0, {{0, 1}, {8, 1}}};
  CHECK(schedule({{read}, {read}, {write}, {write}, {read}, {empty}}) == std::vector{0, 0, 1, 2, 3, 0});
}

TEST_CASE("a footprint that overflows conflicts with everything") {
  const TrialAccess huge{true, 64, {{INT64_MAX, INT64_MAX}}}, small{false, 0, {}};
  CHECK(schedule({{small}, {huge}, {small}}) == std::vector{0, 1, 2});
}

TEST_CASE("the tiles of a tensor are independent in any order") {
  // Of a tensor of shape [8, 16, 32, 64].
  const std::vector<int64_t> shape = {8, 16, 32, 64}, strides = {32768, 2048, 64, 1};
  const auto tile = GENERATE(values<std::vector<int64_t>>(
      {{1, 1, 4, 64}, {1, 16, 32, 64}, {8, 16, 32, 1}, {8, 16, 1, 64}, {1, 4, 1, 64}, {2, 4, 8, 16}}));
  std::vector<Accesses> calls = {{{true, 0}}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (Accesses call : std::exchange(calls, {})) {
      call[0].axes.emplace_back(tile[axis], strides[axis]);
      for (int64_t at = 0; at < shape[axis]; at += tile[axis], call[0].offset += tile[axis] * strides[axis])
        calls.push_back(call);
    }
  }
  std::ranges::shuffle(calls, std::mt19937(3));
  CHECK(schedule(calls) == std::vector(calls.size(), 0));
}

TEST_CASE("calls that share a byte stay in order, whatever their strides") {
  std::mt19937 random(GENERATE(range(0, 150)));
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const std::vector<Accesses> calls = randomCalls(random, [&] {
    constexpr int64_t Strides[] = {0, 1, 1, 2, 7, 16, 16, 32, 48, 128};
    TrialAccess access{below(2) == 0, below(400), {}, 1U << below(3)};
    for (int64_t rank = below(4); rank > 0; --rank)
      access.axes.emplace_back(below(6), Strides[below(std::size(Strides))]);
    return access;
  });
  const std::vector<int> waves = schedule(calls);
  const auto conflicts = conflictsOf(calls);
  for (size_t call = 0; call < calls.size(); ++call)
    REQUIRE(std::ranges::all_of(conflicts[call], [&](size_t other) { return waves[other] < waves[call]; }));
}

TEST_CASE("calls on windows of a matrix run in the earliest wave that their bytes allow") {
  std::mt19937 random(GENERATE(range(0, 100)));
  constexpr int64_t Size = 24;
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<Accesses> calls = randomCalls(random, [&] {
    const int64_t rows = 1 + below(6), columns = below(5) == 0 ? Size : 1 + below(6);
    return TrialAccess{below(2) == 0,
                       below(Size - rows + 1) * Size + below(Size - columns + 1),
                       {{rows, Size}, {columns, 1}}};
  });
  calls[0] = {{false, 0, {{2, Size}}}}; // Shows the row length.

  std::vector<int> earliest(calls.size());
  const auto conflicts = conflictsOf(calls);
  for (size_t call = 0; call < calls.size(); ++call)
    for (size_t other : conflicts[call])
      earliest[call] = std::max(earliest[call], earliest[other] + 1);
  CHECK(schedule(calls) == earliest);
}
