#include "Recording.h"
#include "Runtime/Schedule/Workspace.h"
#include "Support/Elements.h"

#include <map>
#include <random>
#include <set>

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;
using Catch::Contains;

namespace {

struct Stitching : OneTensor {
  Statement writeElement() { return call({window(0, true, i, {})}, {i}); }

  /// Each trip fills a temporary and copies it to its own element.
  Body tripsWithTemporary(int64_t trips, int64_t bytes) {
    const BufferId scratch = newTemporary();
    return {loop(i, trips,
                 {{Allocate{scratch, constant(bytes), {"k.pto", 9, 1}}},
                  call({{scratch, true}}),
                  call({{scratch, false}, window(0, true, i, {})}),
                  {Free{scratch}}})};
  }
};

} // namespace

TEST_CASE_METHOD(Stitching, "a batch holds up to stitch-max instances") {
  const Body body = {loop(i, 300, {writeElement()})};
  CHECK(launch(body).stats.batches == 3);
  CHECK(launch(body, {1}).stats.batches == 300);
  const Recording wide = launch(body, {1024});
  CHECK(wide.stats.waves == 1);
  CHECK(wide.stats.blocks == 1);
  CHECK(wide.calls[299].scalars == std::vector<int64_t>{299});
}

TEST_CASE_METHOD(Stitching, "the code between loops is one instance") {
  const Body body = {call({}), call({}), loop(i, 2, {call({})}), call({}), call({})};
  CHECK(launch(body, {1}).stats.batches == 4);
}

TEST_CASE_METHOD(Stitching, "trips that issue no call do not count") {
  const Reg isTenth = newRegister(), rest = newRegister();
  const Body trip = {{ScalarInstr{ScalarOp::Mod, rest, i, constant(10)}},
                     {ScalarInstr{ScalarOp::Equal, isTenth, rest, constant(0)}},
                     {Branch{isTenth, {writeElement()}, {call({}, {}, 0), call({}, {}, -1)}}}};
  const LaunchStats stats = launch({loop(i, 100, trip)}, {5}).stats;
  CHECK(stats.calls == 10);
  CHECK(stats.batches == 2);
}

TEST_CASE_METHOD(Stitching, "ending an empty batch submits nothing") {
  CHECK(launch({{EndBatch{}}, call({}), {EndBatch{}}, {EndBatch{}}, call({})}).stats.batches == 2);
}

TEST_CASE_METHOD(Stitching, "a loop ends where its index would overflow") {
  CHECK(launch({loop(i, INT64_MAX, {call({})}, INT64_MAX / 2 + 1)}).stats.calls == 2);
}

TEST_CASE_METHOD(Stitching, "a scalar read ends the batch only for a pending write to its element") {
  const auto [element, batches, seen] =
      GENERATE(table<int64_t, int64_t, int64_t>({{16, 2, -7}, {17, 1, 0}, {40, 1, 0}}));
  const Reg value = newRegister();
  const Body body = {call({window(0, true, constant(0), {{4, 8}}), window(0, false, constant(0), {{64, 1}})}),
                     {ReadScalar{value, 0, DType::I32, constant(element)}},
                     call({}, {value})};
  const Recording recording = launch(body, {}, [](const Dispatch &dispatch) {
    for (int64_t row = 0; dispatch.task == 0 && row < 4; ++row)
      storeAs<int32_t>(dispatch.buffers[0] + row * 32, -7);
  });
  CHECK(recording.stats.batches == batches);
  CHECK(recording.calls.back().scalars[0] == seen);
}

TEST_CASE_METHOD(Stitching, "the host makes one round trip for each contents of a buffer") {
  const Statement read = {ReadScalar{newRegister(), 0, DType::I32, constant(1)}};
  const Statement writeElsewhere = call({window(0, true, constant(5), {})});
  CHECK(launch({read, read, call({{0, false}}), {EndBatch{}}, read}).roundTrips == 1);
  CHECK(launch({read, writeElsewhere, read}).roundTrips == 1);
  CHECK(launch({writeElsewhere, read, {EndBatch{}}, read, read}).roundTrips == 2);
  CHECK(launch({read, call({{0, true}}), read}).roundTrips == 2);
}

TEST_CASE_METHOD(Stitching, "a call that can fail is a fence") {
  const auto check = [&](std::vector<Footprint> footprints) {
    Statement statement = call(std::move(footprints));
    std::get<Call>(statement.action).canFail = true;
    return statement;
  };
  const Body body = {call({{0, true}}), check({}), call({}), check({{0, false}}), check({}), call({})};
  std::vector<int> waves(body.size());
  for (const RecordedCall &each : launch(body).calls)
    waves[each.block] = each.wave;
  CHECK(waves == std::vector{0, 0, 1, 1, 1, 2});

  const Statement failure = {Check{constant(0), ErrorCode::AssertionFailed, "on the host"}};
  const BlockEffect fail = [](const Dispatch &) { throw Error(ErrorCode::InvalidValue, "on the device"); };
  CHECK_THAT(errorOf([&] { launch({check({}), failure}, {}, fail); }), Contains("on the device"));
  CHECK_THAT(errorOf([&] { launch({check({}), failure}); }), Contains("on the host"));
}

TEST_CASE_METHOD(Stitching, "a control program cannot reach memory that it does not own") {
  const Statement read = {ReadScalar{i, 0, DType::I64, constant(GENERATE(-1, Elements / 2, INT64_MAX))}};
  CHECK_THAT(errorOf([&] { launch({read}); }), Contains("outside its buffer"));
  const BufferId scratch = newTemporary();
  const Body late = {{Allocate{scratch, constant(8)}}, {Free{scratch}}, call({{scratch, true}})};
  CHECK_THAT(errorOf([&] { launch(late); }), Contains("not allocated"));
}

TEST_CASE_METHOD(Stitching, "a failed check gives its numbers, its line and its calls") {
  const Reg fits = newRegister(), half = newRegister({floatToWord(0.5F), true, true});
  const Body trip = {{ScalarInstr{ScalarOp::Less, fits, i, constant(3)}},
                     {Check{fits,
                            ErrorCode::AssertionFailed,
                            "{{} i = {}, scale {}",
                            {i, half},
                            {"k.pto", 4, 2},
                            {{{"k.pto", 8, 1}, "in f"}}}}};
  CHECK(errorOf([&] { launch({loop(i, 9, trip)}); }) ==
        "k.pto:4:2: error: F21007 ASSERTION_FAILED: {} i = 3, scale 0.5\nk.pto:8:1: note: in f\n");
}

TEST_CASE_METHOD(Stitching, "each trip of a batch has its own temporary, and later batches reuse them") {
  const Recording recording = launch(tripsWithTemporary(1000, 700), {10});
  CHECK(recording.stats.workspaceBytes == 10 * 1024);
  CHECK(recording.stats.waves == 2 * recording.stats.batches);
  REQUIRE(recording.discards.size() == 1000);
  std::set<std::byte *> addresses;
  for (std::span<std::byte> bytes : recording.discards) {
    REQUIRE((bytes.size() == 700 && reinterpret_cast<uintptr_t>(bytes.data()) % 512 == 0));
    addresses.insert(bytes.data());
  }
  CHECK(addresses.size() == 10);
}

TEST_CASE_METHOD(Stitching, "a temporary that no call used is returned at once") {
  const BufferId scratch = newTemporary();
  const Body body = {call({}), loop(i, 1000, {{Allocate{scratch, constant(512)}}, {Free{scratch}}})};
  CHECK(launch(body).stats.workspaceBytes == 512);
}

TEST_CASE_METHOD(Stitching, "the workspace limit ends batches early, unless one instance cannot fit") {
  const Body body = tripsWithTemporary(12, 4096);
  const LaunchStats stats = launch(body, {.maxWorkspaceBytes = 13000}).stats;
  CHECK(stats.batches == 4);
  CHECK(stats.workspaceBytes == 3 * 4096);
  CHECK_THAT(errorOf([&] { launch(body, {.maxWorkspaceBytes = 3072}); }),
             Contains("k.pto:9:1") && Contains("need 4 KiB") && Contains("limit is 3 KiB") &&
                 Contains("--max-workspace-kb to at least 4"));
}

TEST_CASE_METHOD(Stitching, "the default limit bounds a batch, but not an instance") {
  const LaunchStats stats = launch(tripsWithTemporary(3, 300 << 20)).stats;
  CHECK(stats.batches == 3);
  CHECK(stats.workspaceBytes == 300 << 20);
}

TEST_CASE_METHOD(Stitching, "an impossible temporary is a located error") {
  const Body body = tripsWithTemporary(1, GENERATE(int64_t{1} << 50, INT64_MAX, int64_t{-8}));
  CHECK_THAT(errorOf([&] { launch(body); }), Contains("k.pto:9:1: error: F74001 OUT_OF_MEMORY"));
}

TEST_CASE("live ranges of the workspace never overlap") {
  runtime::Workspace workspace;
  std::mt19937 random(5);
  std::map<std::byte *, runtime::Workspace::Range> live;
  for (int step = 0; step < 5000; ++step) {
    if (live.size() > random() % 64) {
      const auto victim = std::next(live.begin(), random() % live.size());
      workspace.release(live.extract(victim).mapped());
      continue;
    }
    const auto range = workspace.allocate(512 * (1 + random() % 300));
    const auto [at, isNew] = live.emplace(workspace.addressOf(range), range);
    REQUIRE(isNew);
    REQUIRE((at == live.begin() || std::prev(at)->first + std::prev(at)->second.bytes <= at->first));
    REQUIRE((std::next(at) == live.end() || at->first + range.bytes <= std::next(at)->first));
  }
}
