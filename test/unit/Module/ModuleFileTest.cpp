#include "Runtime/Module/Cbor.h"
#include "Runtime/Module/ModulePayload.h"
#include "TestKernel.h"

#include <random>

using namespace ptoc;
using namespace ptoc::control;
using namespace ptoc::test;
using Catch::Contains;

namespace {

/// Has every kind of statement.
Module sampleModule() {
  TestKernel k({{"x", ParameterKind::In}, {"y", ParameterKind::Out}}, {"N"});
  k.setShape("x", {k["N"]}, DType::I32);
  k.setShape("y", {k["N"], k.constant(INT64_MIN)}, DType::BF16);
  k.code.image = {0, 1, 255};
  const Reg i = k.newRegister(), value = k.newRegister(), fits = k.newRegister();
  const BufferId scratch = k.newTemporary();
  const Body trip = {
      {ReadScalar{value, 0, DType::I32, i}},
      {ScalarInstr{ScalarOp::Less, fits, value, k["N"]}},
      {Check{fits, ErrorCode::ViewOutOfRange, "{} 太大", {value}, {"k.pto", 3, 5, "x[i]"}, {{{}, "in f"}}}},
      {Allocate{scratch, k.constant(64)}},
      {Branch{fits, {k.call({k.window(1, true, i, {{2, 4}}), {scratch, false}}, {value})}, {{EndBatch{}}}}},
      {Free{scratch}}};
  const Body body = {k.loop(i, 4, trip)};
  Module module = k.module(body);
  module.stitchMax = 7;
  return module;
}

Body &tripOf(Module &module) { return std::get<Loop>(module.kernels[0].program.body[0].action).body; }
Call &callOf(Module &module) {
  return std::get<Call>(std::get<Branch>(tripOf(module)[4].action).whenTrue[0].action);
}

std::string loadError(const std::string &bytes) {
  return errorOf([&] { decodeModule(bytes, "m.ptom"); });
}

} // namespace

TEST_CASE("a module reads back as it was written") {
  const std::string bytes = encodeModule(sampleModule());
  Module module = decodeModule(bytes);
  CHECK(encodeModule(module) == bytes);
  CHECK(module.stitchMax == 7);
  CHECK(module.code.image == std::vector<uint8_t>{0, 1, 255});
  CHECK(module.kernels[0].signature.text() == "k(x: i32[N], out y: bf16[N, -9223372036854775808])");
  CHECK(std::get<Check>(tripOf(module)[2].action).notes[0].message == "in f");
  CHECK(callOf(module).footprints[0].region->axes.size() == 1);
  CHECK_FALSE(callOf(module).footprints[1].region);
}

TEST_CASE("every truncation and every changed byte is refused") {
  const std::string bytes = encodeModule(sampleModule());
  for (size_t at = 0; at < bytes.size(); ++at) {
    REQUIRE_THAT(loadError(bytes.substr(0, at)), Contains(at < 8 ? "not a ptoc module" : "truncated"));
    std::string changed = bytes;
    changed[at] ^= 0x10;
    REQUIRE_THAT(loadError(changed), Contains("BAD_MODULE: cannot load 'm.ptom'"));
  }
  CHECK_THAT(loadError(bytes + "x"), Contains("damaged"));
}

TEST_CASE("a newer format is named") {
  std::string bytes = encodeModule(sampleModule());
  bytes[8] = 99;
  CHECK_THAT(loadError(bytes), Contains("format version 99") && Contains("newer ptoc"));
}

TEST_CASE("unknown fields are skipped, and unknown names are refused") {
  std::string payload = encodePayload(sampleModule());
  std::string extended = payload + "\x63new\x01";
  ++extended[0]; // The number of entries of the outermost map.
  CHECK(encodePayload(decodePayload(extended)) == payload);

  payload.replace(payload.find("a2a3"), 4, "z9z9");
  CHECK_THAT(errorOf([&] { decodePayload(payload); }), Contains("'z9z9', which needs a newer ptoc"));
}

TEST_CASE("damage behind a right checksum gives an error or a valid module") {
  const std::string payload = encodePayload(sampleModule());
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string changed = payload;
    changed[random() % changed.size()] = static_cast<char>(random());
    REQUIRE_THAT(errorOf([&] { validate(decodePayload(changed)); }),
                 Contains("BAD_MODULE") || Contains("no error"));
  }
}

TEST_CASE("CBOR that would exhaust the stack or memory is refused unparsed") {
  CHECK(isBoundedCbor(std::string(100, '\x81') + '\x01'));
  CHECK_FALSE(isBoundedCbor(std::string(1 << 20, '\x81') + '\x01'));
  CHECK_FALSE(isBoundedCbor(std::string(1 << 20, '\x7f')));
  CHECK_FALSE(isBoundedCbor("\x9b\x7f\xff\xff\xff\xff\xff\xff\xff"));
}

TEST_CASE("a module that names what does not exist is refused") {
  using Edit = void (*)(Module &);
  const auto [edit, text] = GENERATE(table<Edit, const char *>({
      {[](Module &m) { callOf(m).task = 1; }, "task that does not exist"},
      {[](Module &m) { m.code.tasks[0].blocks = {1}; }, "block that does not exist"},
      {[](Module &m) { m.code.tasks[0].blocks.push_back(0); }, "neither one block"},
      {[](Module &m) { callOf(m).scalars.clear(); }, "wrong number of arguments"},
      {[](Module &m) { callOf(m).scalars[0] = 999; }, "register that does not exist"},
      {[](Module &m) { callOf(m).buffers[0] = 3; }, "buffer that does not exist"},
      {[](Module &m) { callOf(m).footprints[0].buffer = 0; }, "read-only parameter"},
      {[](Module &m) { std::get<Free>(tripOf(m)[5].action).buffer = 1; }, "frees a parameter"},
      {[](Module &m) { std::get<ScalarInstr>(tripOf(m)[1].action).result = 2; }, "sets an argument"},
      {[](Module &m) { m.kernels[0].program.bufferCount = UINT32_MAX; }, "wrong number of buffers"},
      {[](Module &m) { m.kernels[0].signature.parameters[0].shape.resize(7); }, "impossible rank"},
      {[](Module &m) { m.stitchMax = 0; }, "stitch limit"},
  }));
  Module module = sampleModule();
  edit(module);
  CHECK_THAT(loadError(encodeModule(module)), Contains(text));
}
