#include "Tools/Launch/Launch.h"
#include "Folder.h"
#include "Support/Elements.h"
#include "Tools/Launch/Compare.h"

#include <iostream>

using namespace ptoc;
using namespace ptoc::test;
using Catch::Contains;
using Values = std::vector<double>;

namespace {

/// k(x: T[N], scale: float, inout total: f32[N], out y: f32[N]) adds x * scale to both outputs.
class Accumulator : public Executor {
public:
  std::vector<Signature> signatures() const override {
    using enum ParameterKind;
    TestKernel k({{"x", In}, {"scale", Float}, {"total", InOut}, {"y", Out}}, {"N"});
    k.setShape("x", {k["N"]}, inputType);
    k.setShape("total", {k["N"]});
    k.setShape("y", {k["N"]});
    return {k.signature};
  }

  LaunchStats launch(size_t, const Arguments &arguments, const LaunchSettings &) override {
    for (int64_t i = 0; i < arguments.scalars()[4]; ++i) {
      const float x = loadFloat(arguments.tensor(0).data + i * sizeOf(inputType), inputType);
      for (size_t output : {2, 3})
        reinterpret_cast<float *>(arguments.tensor(output).data)[i] +=
            x * wordToFloat(arguments.scalars()[1]) + bias;
    }
    return {.batches = ++launches};
  }

  DType inputType = DType::F32;
  float bias = 0;
  int launches = 0;
};

struct Launching : Folder {
  Launching() {
    options.inputs = {"x=" + putFloats("数据 a=1.npy", {1, 2, 3}), putFloats("total.npy", {10, 20, 30})};
    options.scalars = {"scale=2"};
    options.outputs = {"lr=1.safetensors"};
  }

  static std::string putFloats(const std::string &name, const std::vector<float> &values) {
    return put(name, npy("'<f4'", "(" + std::to_string(values.size()) + ",)", bytesOf(values)));
  }

  /// The error, which must leave no new file; else what was printed.
  std::string run(Executor *reference = nullptr) {
    std::ostringstream printed;
    std::streambuf *const console = std::cout.rdbuf(printed.rdbuf());
    const int64_t before = fileCount();
    std::string error = errorOf([&] { runLaunch(options, executor, reference); });
    std::cout.rdbuf(console);
    if (error == "no error")
      return printed.str();
    CHECK(fileCount() == before);
    return error;
  }

  LaunchOptions options;
  Accumulator executor;
};

} // namespace

TEST_CASE_METHOD(Launching, "results do not depend on --repeat") {
  options.repeat = GENERATE(std::optional<int>(), 3);
  options.outputs.emplace_back("y=y.npy");
  options.statsFile = "stats.json";
  run();
  CHECK(valuesIn("lr=1.safetensors", "total") == Values{12, 24, 36});
  CHECK(valuesIn("y.npy") == Values{2, 4, 6});
  CHECK_THAT(get("stats.json"), Contains(options.repeat ? "\"batches\": 4," : "\"batches\": 1,"));
}

TEST_CASE_METHOD(Launching, "without --out there is a preview") {
  options.outputs.clear();
  CHECK(run() == "total: f32[3] = [12, 24, 36]\ny: f32[3] = [2, 4, 6]\n");
}

TEST_CASE_METHOD(Launching, "a scalar may come from a file, and --arg wins") {
  options.inputs.push_back("scale=" + put("s.npy", npy("'<f8'", "()", bytesOf<double>({0.5}))));
  options.outputs.clear();
  CHECK_THAT(run(), Contains("[2, 4, 6]"));
  options.scalars.clear();
  CHECK_THAT(run(), Contains("[0.5, 1, 1.5]"));
}

TEST_CASE_METHOD(Launching, "random inputs are the same for every seed") {
  options = {.scalars = {"scale=1", "N=100"}, .randomInputs = true};
  const std::string first = run();
  CHECK_THAT(first, Contains("y: f32[100]") && Contains("min -0.9") && Contains("max 0.9"));
  options.settings.device.seed = 5;
  CHECK(run() == first);
}

TEST_CASE_METHOD(Launching, "bf16 comes from an f32 .npy file only if no value needs rounding") {
  executor.inputType = DType::BF16;
  CHECK(run().empty());
  CHECK(valuesIn("lr=1.safetensors", "y") == Values{2, 4, 6});
  options.inputs.push_back(putFloats("x.npy", {1, 2, 0.1F}));
  CHECK_THAT(run(), Contains("is f32") && Contains("takes bf16") && Contains("torch.bfloat16"));
}

TEST_CASE_METHOD(Launching, "a wrong input or option names the cause and leaves no file") {
  put("f64.npy", npy("'<f8'", "(3,)", bytesOf<double>({1, 2, 3})));
  putFloats("short.npy", {1});
  using Edit = void (*)(LaunchOptions &);
  const auto [edit, cause] = GENERATE(table<Edit, const char *>({
      {[](LaunchOptions &o) { o.inputs.pop_back(); },
       "k.pto:3:1: error: F70002 BAD_ARGUMENT: the input 'total' is"},
      {[](LaunchOptions &o) { o.inputs[0] = "x=f64.npy"; },
       "'x' is f64 in 'f64.npy', but the kernel takes f32"},
      {[](LaunchOptions &o) { o.inputs[1] = "total=short.npy"; }, "axis 0 of 'total' is 1"},
      {[](LaunchOptions &o) { o.inputs[0] = "z=short.npy"; }, "'z', which is no parameter"},
      {[](LaunchOptions &o) { o.inputs[0] = "y=short.npy"; }, "only an output"},
      {[](LaunchOptions &o) { o.inputs[0] = "short.npy"; }, "--in NAME=short.npy"},
      {[](LaunchOptions &o) { o.inputs[0] = "x=none.npy"; }, "cannot read 'none.npy': No such file"},
      {[](LaunchOptions &o) { o.scalars = {}; }, "no value was given for `scale: float`"},
      {[](LaunchOptions &o) { o.scalars = {"scale=1e99"}; }, "takes a 32-bit float"},
      {[](LaunchOptions &o) { o.scalars = {"N=1.5"}; }, "takes a 64-bit integer"},
      {[](LaunchOptions &o) { o.scalars = {"x=1"}; }, "which is a tensor"},
      {[](LaunchOptions &o) { o.scalars = {"scale"}; }, "BAD_USAGE"},
      {[](LaunchOptions &o) { o = {.scalars = {"scale=1", "N=1000000000000"}, .randomInputs = true}; },
       "OUT_OF_MEMORY"},
      {[](LaunchOptions &o) { o.outputs.emplace_back("x=x.npy"); }, "not an output"},
      {[](LaunchOptions &o) { o.outputs = {"y=a.npy", "total=a.npy"}; }, "two outputs"},
      {[](LaunchOptions &o) { o.statsFile = "none/s.json"; }, "cannot write"},
      {[](LaunchOptions &o) { o.expectations = {"y=short.npy"}; }, "'y' has shape [3], not [1]"},
      {[](LaunchOptions &o) { o.kernel = "other"; }, "no kernel named 'other'"},
  }));
  edit(options);
  CHECK_THAT(run(), Contains(cause));
}

TEST_CASE_METHOD(Launching, "--expect compares within the tolerance") {
  options.expectations = {"y=" + put("y.npy", npy("'<f8'", "(3,)", bytesOf<double>({2, 4, 6.01})))};
  CHECK_THAT(run(), Contains("RESULT_MISMATCH") && Contains("1 of 3 elements of 'y' differ"));
  options.atol = 0.02;
  CHECK(run() == "y: f32[3] matches 'y.npy'\n");
}

TEST_CASE_METHOD(Launching, "the reference starts from the same inputs") {
  Accumulator reference;
  CHECK_THAT(run(&reference), Contains("total: f32[3] matches the reference"));
  reference.bias = 1;
  CHECK_THAT(run(&reference), Contains("3 of 3 elements of 'total'") && Contains("3 of 3 elements of 'y'"));
}

TEST_CASE("a difference is counted, and its worst element and its box are given") {
  const launch::Tensor got("y", DType::F32, {4, 5}), want = got.clone();
  const auto set = [&](int64_t index, float actual, float expected) {
    storeAs(got.element(index), actual);
    storeAs(want.element(index), expected);
  };
  set(0, NAN, NAN);
  set(1, INFINITY, INFINITY);
  CHECK_FALSE(describeDifference(got, want, {}));
  set(8, 1, 2);
  set(11, 5, 2);
  CHECK(describeDifference(got, want, {0.1, 0}) ==
        "2 of 20 elements of 'y' differ (rtol 0.1, atol 0); the worst is "
        "y[2, 1]: got 5, want 2; all lie in y[1:3, 1:4]");
  set(19, NAN, 0);
  CHECK_THAT(*describeDifference(got, want, {}), Contains("y[3, 4]: got nan, want 0"));
}

TEST_CASE("large integers are compared exactly") {
  const launch::Tensor got("y", DType::I64, {1}), want = got.clone();
  storeAs(got.element(0), INT64_MAX);
  storeAs(want.element(0), INT64_MAX - 1);
  CHECK(describeDifference(got, want, {}));
}

TEST_CASE("a mask excuses no other element, however many it covers") {
  const float mask = GENERATE(-1e4F, -65504.0F, -1e9F, -3e38F, 1e12F);
  const int masked = GENERATE(1, 500, 999);
  const float ordinary = GENERATE(0.0F, 1e-6F, 2.0F);
  const launch::Tensor want("y", DType::F32, {1000});
  for (int i = 0; i < 1000; ++i)
    storeAs(want.element(i), (i < masked ? mask : 0) + ordinary * static_cast<float>(1 + i % 7));
  const launch::Tensor got = want.clone();
  storeAs(got.element(999), static_cast<float>(want.valueAt(999)) * 1.01F + 1e-9F);
  CHECK(describeDifference(got, want, {}));
}

TEST_CASE("a sum that cancels is judged by the size of its neighbours") {
  const float size = GENERATE(1.0F, 1e6F);
  const launch::Tensor want("y", DType::F32, {100});
  for (int i = 1; i < 100; ++i)
    storeAs(want.element(i), size * static_cast<float>(i) / 100);
  storeAs(want.element(0), size * 1e-7F);
  const launch::Tensor got = want.clone();
  storeAs(got.element(0), size * -1e-6F);
  CHECK_FALSE(describeDifference(got, want, {}));
}
