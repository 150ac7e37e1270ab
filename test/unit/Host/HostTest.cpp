#include "IR/Text.h"
#include "Target/Host/Device/HostDevice.h"
#include "Target/Host/HostBackend.h"
#include "Target/Host/Image/CpuLevel.h"
#include "Target/Host/Image/Image.h"
#include "Target/Host/Lower/Code.h"

#include <catch2/catch.hpp>
#include <numeric>
#include <sys/mman.h>

using namespace ptoc;
using Catch::Contains;

namespace {

/// Two buffers and a size.
std::string block(const std::string &name, const std::string &body) {
  return "block @" + name +
         "(in %x: gm f32[0], inout %y: gm f32[0], int $n range[1, 64], int $begin, int $end) core=\"host\" "
         "{\n"
         "  for $i start=$begin stop=$end step=1 independent=1 {\n" +
         body + "  }\n}\n";
}

DeviceCode compile(const std::string &blocks, const std::string &cpu = "native") {
  const std::string graph =
      "graph stage=block target=\"host\" after=\"partition\"\n" + blocks + "kernel @k() {\n}\n";
  return createHostBackend({cpu})->compile(*parseGraph("test.ptog", graph));
}

/// y[i] += x[i] * factor, in rows of `n`.
std::string accumulate(const std::string &factor) {
  return block("accumulate", host::text(R"(
    %0 = load %x offset=mul($i, $n) strides=[0, 1] : f32[1, 64] valid[1, $n]
    %1 = load %y offset=mul($i, $n) strides=[0, 1] : f32[1, 64] valid[1, $n]
    %2 = full value={0} : f32[1, 1]
    %3 = mul %0, %2 : f32[1, 64] valid[1, $n]
    %4 = add %1, %3 : f32[1, 64] valid[1, $n]
    store %4, %y offset=mul($i, $n) strides=[0, 1] extent=[1, $n]
)",
                                        factor));
}

template <typename T>
void launch(Device &device, uint32_t index, int64_t trips, std::span<T> x, std::span<T> y, int64_t n,
            unsigned threads = 1) {
  std::byte *const buffers[] = {reinterpret_cast<std::byte *>(x.data()),
                                reinterpret_cast<std::byte *>(y.data())};
  const int64_t bytes[] = {static_cast<int64_t>(x.size_bytes()), static_cast<int64_t>(y.size_bytes())};
  const Dispatch dispatch{index, trips, buffers, bytes, {&n, 1}};
  const Wave wave(&dispatch, 1);
  device.beginLaunch({.threads = threads});
  device.runBatch({&wave, 1});
}

/// Memory that is followed by a page that may not be touched.
class Fenced {
public:
  Fenced() { REQUIRE(mprotect(start + Size, Size, PROT_NONE) == 0); }
  Fenced(const Fenced &) = delete;
  Fenced &operator=(const Fenced &) = delete;
  ~Fenced() { munmap(start, 2 * Size); }

  template <typename T>
  std::span<T> last(size_t count) const {
    return {reinterpret_cast<T *>(start + Size) - count, count};
  }

private:
  static constexpr size_t Size = 1 << 16;
  char *start = static_cast<char *>(
      mmap(nullptr, 2 * Size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

std::vector<std::string> levelsOfThisMachine() {
  std::vector<std::string> names;
  for (const host::CpuLevel &level : host::CpuLevels)
    if (host::runsHere(level))
      names.emplace_back(level.name);
  return names;
}

} // namespace

TEST_CASE("a tail touches nothing past its last element") {
  const std::vector<DType> types = {DType::U8, DType::F16, DType::F32, DType::I64};
  std::string blocks;
  for (const DType type : types)
    blocks += block(host::text("copy_{0}", nameOf(type)), host::text(R"(
      %0 = load %x offset=0 strides=[0, 1] : {0}[1, 64] valid[1, $n]
      store %0, %y offset=0 strides=[0, 1] extent=[1, $n]
)",
                                                                     nameOf(type)));
  const auto device = createHostDevice(compile(blocks, GENERATE(from_range(levelsOfThisMachine()))));
  const Fenced from, to;
  for (const auto [index, type] : llvm::enumerate(types))
    for (int64_t n = 1; n <= 35; ++n) {
      const auto x = from.last<uint8_t>(n * sizeOf(type)), y = to.last<uint8_t>(n * sizeOf(type));
      for (size_t i = 0; i < x.size(); ++i)
        x[i] = (i + n) % 64;
      launch(*device, index, 1, x, y, n);
      REQUIRE(std::ranges::equal(x, y));
    }
}

TEST_CASE("a product touches nothing past its operands") {
  std::string blocks;
  for (const char *left : {"[$n, 1]", "[1, $n]"})
    for (const char *right : {"[$n, 1]", "[1, $n]"})
      blocks += block(host::text("square{0}", blocks.size()), host::text(R"(
        %0 = variable : f32[64, 64] valid[$n, $n]
        %1 = load %x offset=0 strides={0} : f32[64, 64] valid[$n, $n]
        %2 = load %x offset=0 strides={1} : f32[64, 64] valid[$n, $n]
        matmul_into %1, %2, %0 first=1
        store %0, %y offset=0 strides=[$n, 1] extent=[$n, $n]
)",
                                                                         left, right));
  const auto device = createHostDevice(compile(blocks));
  const Fenced from, to;
  for (uint32_t index = 0; index < 4; ++index)
    for (int64_t n = 1; n <= 64; ++n) {
      const auto x = from.last<float>(n * n), y = to.last<float>(n * n);
      std::ranges::fill(x, 2.0F);
      launch(*device, index, 1, x, y, n);
      REQUIRE(std::ranges::count(y, static_cast<float>(4 * n)) == n * n);
    }
}

TEST_CASE("each trip runs once on any number of threads, and a small wave is one task") {
  const auto device = createHostDevice(compile(accumulate("1.0")));
  for (const int64_t trips : {1, 7, 10007})
    for (const unsigned threads : {1, 2, 5}) {
      std::vector<float> x(trips * 50), y(x.size());
      std::iota(x.begin(), x.end(), 1.0F);
      launch<float>(*device, 0, trips, x, y, 50, threads);
      CHECK((x == y));
      CHECK((device->stats().tasks > 1) == (trips > 7 && threads > 1));
    }
}

TEST_CASE("modules that are loaded together keep their own code") {
  const DeviceCode twice = compile(accumulate("2.0")), thrice = compile(accumulate("3.0"));
  const auto result = [](Device &device) {
    float x = 1, y = 0;
    launch<float>(device, 0, 1, {&x, 1}, {&y, 1}, 1);
    return y;
  };
  auto first = createHostDevice(twice);
  const auto second = createHostDevice(thrice);
  CHECK(result(*first) == 2);
  first.reset();
  CHECK(result(*createHostDevice(thrice)) == 3);
  CHECK(result(*createHostDevice(twice)) == 2);
  CHECK(result(*second) == 3);
}

TEST_CASE("an image that cannot be used is refused") {
  const auto load = [](const std::vector<uint8_t> &image, size_t blocks = 0) {
    createHostDevice({TargetKind::Host, std::vector<BlockInfo>(blocks), {}, image});
  };
  const std::string native(host::nativeCpuLevel().name);
  const std::vector<uint8_t> junk(100, 7);
  std::vector<uint8_t> image = host::encodeImage({native, 0, junk});
  CHECK_THROWS_WITH(load(image, 1), Contains("cannot load the module's native code"));
  CHECK_THROWS_WITH(load({image.begin(), image.end() - 1}), Contains("damaged"));
  CHECK_THROWS_WITH(load(junk), Contains("damaged"));
  CHECK_THROWS_WITH(load(host::encodeImage({"x86-64-v9"})),
                    Contains("x86-64-v9") && Contains("--cpu=" + native));
  ++image[8];
  CHECK_THROWS_WITH(load(image), Contains("newer ptoc"));
}

TEST_CASE("a block that is not made of tiles is refused at its line") {
  CHECK_THROWS_WITH(compile(block("b", "%0 = load %x offset=0 strides=[1] : f32[8]\n")),
                    Contains("test.ptog:4:") && Contains("two axes"));
  CHECK_THROWS_WITH(compile(block("b", "%0 = alloc : gm f32[$n]\n")),
                    Contains("test.ptog:4:") && Contains("scratch"));
}
