#include "Folder.h"
#include "Tools/Launch/Npy.h"
#include "Tools/Launch/Safetensors.h"
#include "Tools/Launch/StandIns.h"

#include <numeric>
#include <random>

using namespace ptoc;
using namespace ptoc::launch;
using namespace ptoc::test;
using Catch::Contains;
using Numbers = std::vector<double>;

namespace {

std::string entry(const std::string &name, const std::string &dtype, const std::string &shape,
                  const std::string &offsets) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets +
         "}";
}

std::string sampleNpy() { return npy("'<f4'", "(2,)", bytesOf<float>({1, 2})); }
std::string sampleSafetensors() {
  return safetensors("{" + entry("x", "F32", "[2]", "[0,8]") + "}", bytesOf<float>({1, 2}));
}

std::string readError(const std::string &bytes) {
  return errorOf([&] { valuesIn(Folder::put("bad", bytes)); });
}

} // namespace

TEST_CASE_METHOD(Folder, ".npy files are read in every version, order and byte order") {
  const char version = GENERATE(1, 2, 3);
  const auto read = [&](const char *descr, const char *shape, const std::string &data, const char *fortran) {
    return valuesIn(put("a.npy", npy(descr, shape, data, fortran, version)));
  };
  CHECK(read("'<f4'", "(2,)", bytesOf<float>({1.5, -2}), "False") == Numbers{1.5, -2});
  CHECK(read("'>i2'", "(2L, 2L)", bytesOf<uint8_t>({0, 1, 1, 0, 0, 2, 255, 255}), "True") ==
        Numbers{1, 2, 256, -1});
  CHECK(read("'|u1'", "(2, 3, 2)", bytesOf<uint8_t>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}), "True") ==
        Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  CHECK(read("'|b1'", "(2,)", bytesOf<uint8_t>({0, 7}), "False") == Numbers{0, 1});
  CHECK(read("'<V2'", "(1,)", bytesOf<uint16_t>({0x3FC0}), "False") == Numbers{1.5});
  CHECK(read("'<f8'", "()", bytesOf<double>({0.25}), "False") == Numbers{0.25});
  CHECK(read("'<f2'", "(0, 3)", "", "True").empty());
}

TEST_CASE_METHOD(Folder, "safetensors may hold metadata, scalars, empty tensors and foreign types") {
  put("a", safetensors(R"({"__metadata__":{"format":"pt"},)" + entry("x", "I8", "[]", "[2,3]") + "," +
                           entry("none", "F32", "[4,0]", "[1,1]") + "," +
                           entry("fp6", "F6_E2M3", "[4]", "[0,2]") + "}  ",
                       "abc"));
  CHECK(valuesIn("a") == Numbers{'c'});
  CHECK(valuesIn("a", "none").empty());
  CHECK_THAT(errorOf([] { valuesIn("a", "fp6"); }), Contains("element type f6_e2m3"));
  CHECK_THAT(errorOf([] { valuesIn("a", "y"); }), Contains("no tensor named 'y'") && Contains("'fp6'"));
}

TEST_CASE_METHOD(Folder, "what is written reads back, in every element type") {
  const Tensor tensor("x", GENERATE(from_range(std::begin(AllDTypes), std::end(AllDTypes))), {3, 2});
  tensor.setBits(5, 1);
  Numbers expected(6, static_cast<double>(tensor.valueAt(0)));
  expected.back() = static_cast<double>(tensor.valueAt(5));
  REQUIRE(expected.back() != expected.front());
  OutputFile first("a.npy"), second("a.safetensors");
  writeNpy(first, tensor);
  writeSafetensors(second, {{"x", &tensor}});
  first.commit();
  second.commit();
  CHECK(valuesIn("a.npy") == expected);
  CHECK(TensorFile("a.npy").tensors().front().offset % 64 == 0);
  CHECK(TensorFile("a.npy").tensors().front().type == nameOf(npyTypeFor(tensor.dtype)));
  const auto file = std::make_shared<TensorFile>("a.safetensors");
  const Tensor back = readAs(tensor.dtype, {file, &file->tensors().front()}, "x").value();
  CHECK(back.heading() == tensor.heading());
  CHECK(back.characters() == tensor.characters());
}

TEST_CASE_METHOD(Folder, "a truncated file is refused wherever it ends") {
  const std::string bytes = GENERATE(sampleNpy(), sampleSafetensors());
  for (size_t length = 1; length < bytes.size(); ++length)
    REQUIRE_THAT(readError(bytes.substr(0, length)), Contains("BAD_TENSOR_FILE") && Contains("truncated"));
}

TEST_CASE_METHOD(Folder, "a damaged file gives an error or a tensor") {
  const std::string bytes = GENERATE(sampleNpy(), sampleSafetensors());
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string changed = bytes;
    changed[random() % changed.size()] =
        static_cast<char>(trial % 2 ? random() : bytes[random() % bytes.size()]);
    REQUIRE_THAT(readError(changed), Contains("BAD_TENSOR_FILE") || Contains("no error"));
  }
}

TEST_CASE_METHOD(Folder, "a lying or foreign file is refused with the cause") {
  const auto single = [](const char *shape, const char *offsets) {
    return safetensors("{" + entry("x", "F32", shape, offsets) + "}", "12345678");
  };
  const auto [bytes, cause] = GENERATE_REF(table<std::string, const char *>({
      {"", "empty"},
      {"1.0, 2.0, 3.0\n", "not an .npy, .npz or safetensors"},
      {"PK\3\4....", "zip archive"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {npy("'<f4'", "(1000000000000,)", "1234"), "which takes 4000000000000"},
      {npy("'<f4'", "(1,)", "12345678"), "has 8 bytes"},
      {npy("'<f4'", "(4294967296, 4294967296)", ""), "no possible shape"},
      {npy("'<f4'", "(-1,)", ""), "no possible shape"},
      {npy("'|O'", "(1,)", "12345678"), "not numbers"},
      {npy("[('a', '<f4')]", "(1,)", "1234"), "structured"},
      {npy("'<f4'", "(1,)", "1234", "False", 4), "version 4"},
      {single("[3]", "[0,8]"), "which takes 12"},
      {single("[2]", "[8,0]"), "lies at bytes 8 to 0"},
      {single("[-2]", "[0,8]"), "no valid dtype, shape"},
      {single("[18446744073709551615]", "[0,8]"), "no possible shape"},
      {safetensors("{" + entry("x", "I8", "[2]", "[0,2]") + "," + entry("y", "I8", "[2]", "[1,3]") + "}",
                   "123"),
       "'x' and 'y' overlap"},
      {safetensors("{\"x\":" + std::string(1 << 20, '['), ""), "too large"},
      {bytesOf<uint64_t>({UINT64_MAX}) + "{}", "announces a header"},
  }));
  CHECK_THAT(readError(bytes), Contains(cause));
}
