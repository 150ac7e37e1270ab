#include "Target/Ascend/Build/Toolchain.h"

#include "Support/Error.h"
#include "Support/Shell.h"

#include <algorithm>
#include <filesystem>

namespace ptoc::isa {
namespace {

namespace fs = std::filesystem;

/// Where CXX names none. Clang builds the kernels in half the time, but only GCC has bf16.
constexpr const char *UsualCompilers[] = {"clang++",    "clang++-21", "clang++-20", "clang++-19",
                                          "clang++-18", "clang++-17", "c++",        "g++-15",
                                          "g++-14",     "g++-13"};

/// Older compilers reject the headers' `static_assert(false)`.
constexpr const char *IsNewEnough = "__GNUC__ >= 13 || __clang_major__ >= 17";
constexpr const char *HasBf16 = "__STDCPP_BFLOAT16_T__";

std::string environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

[[noreturn]] void refuse(std::string message, std::string fix) {
  throw Error({.code = ErrorCode::DeviceUnavailable, .message = std::move(message), .fix = std::move(fix)});
}

/// The first setting that is given decides, so that a wrong one is never passed over for other headers.
std::string findHeaders(const std::string &ptoIsa, const std::string &device) {
  const std::pair<const char *, std::string> settings[] = {
      {"--pto-isa", ptoIsa},
      {"PTO_ISA_ROOT", environment("PTO_ISA_ROOT")},
      {"ASCEND_HOME_PATH", environment("ASCEND_HOME_PATH")}};
  const std::string need = "--device=" + device + " needs PTO-ISA's headers, but ";
  const std::string fix = "name a copy of the pto-isa repository with --pto-isa=DIR or in PTO_ISA_ROOT";
  const auto *given =
      std::ranges::find_if(settings, [](const auto &setting) { return !setting.second.empty(); });
  if (given == std::end(settings))
    refuse(need + "none of --pto-isa, PTO_ISA_ROOT and ASCEND_HOME_PATH is set", fix);
  const auto &[name, root] = *given;
  std::error_code ignored;
  for (const fs::path &folder : {fs::path(root) / "include", fs::path(root)})
    if (fs::exists(folder / "pto/pto-inst.hpp", ignored))
      return folder;
  refuse(need + name + " is '" + root + "', which has no include/pto/pto-inst.hpp", fix);
}

bool satisfies(const std::string &compiler, const std::string &condition) {
  return runShell("printf '#if !(" + condition + ")\\n#error\\n#endif\\n' | " + compiler +
                  " -std=c++23 -E -x c++ -")
      .succeeded;
}

std::string findCompiler(bool needsBf16) {
  std::string chosen = environment("CXX");
  const char *condition = needsBf16 ? HasBf16 : IsNewEnough;
  if (!chosen.empty() && satisfies(chosen, condition))
    return chosen;
  if (chosen.empty())
    for (const char *compiler : UsualCompilers)
      if (satisfies(compiler, condition))
        return compiler;
  const std::string lack = chosen.empty() ? "none was found" : "CXX is '" + chosen + "', which is not one";
  if (needsBf16)
    refuse(
        "these kernels use bf16, which PTO-ISA's CPU simulator takes for f16 unless it is built with GCC 13 "
        "or later; " +
            lack,
        "name such a compiler in CXX, or use --device=sim");
  refuse("PTO-ISA's CPU simulator needs GCC 13 or Clang 17 or later; " + lack, "name such a compiler in CXX");
}

/// A CXX that is not Clang is passed over: it may be there for vendor-sim, which needs GCC for bf16.
std::string findClang() {
  constexpr const char *IsClang = "__clang_major__ >= 17";
  if (std::string chosen = environment("CXX"); !chosen.empty() && satisfies(chosen, IsClang))
    return chosen;
  for (const char *compiler : UsualCompilers)
    if (satisfies(compiler, IsClang))
      return compiler;
  refuse("--device=vendor-emu needs Clang 17 or later; none was found", "install it, or name it in CXX");
}

std::string findBisheng() {
  const std::string home = environment("ASCEND_HOME_PATH");
  std::error_code ignored;
  if (const fs::path bundled = fs::path(home) / "bin/bisheng"; !home.empty() && fs::exists(bundled, ignored))
    return quotedForShell(bundled);
  if (runShell("command -v bisheng").succeeded)
    return "bisheng";
  refuse("--device=npu needs CANN, but its compiler bisheng is not on PATH, and ASCEND_HOME_PATH " +
             (home.empty() ? "is not set" : "is '" + home + "', which has no bin/bisheng"),
         "install CANN and source its set_env.sh, or use --device=sim");
}

} // namespace

Toolchain findSimulatorToolchain(const std::string &ptoIsa, bool needsBf16) {
  std::string headers = findHeaders(ptoIsa, "vendor-sim");
  return {findCompiler(needsBf16), environment("CXXFLAGS"), std::move(headers)};
}

Toolchain findEmulatorToolchain(const std::string &ptoIsa) {
  std::string headers = findHeaders(ptoIsa, "vendor-emu");
  return {findClang(), environment("CXXFLAGS"), std::move(headers)};
}

Toolchain findNpuToolchain(const std::string &ptoIsa) {
  return {findBisheng(), "", findHeaders(ptoIsa, "npu")};
}

} // namespace ptoc::isa
