#include "Target/Ascend/Build/Recipe.h"
#include "Target/Ascend/Emit/EmitCpp.h"
#include "Target/Ascend/Emit/Recipes.h"

namespace ptoc {
std::string_view emulatorHeader();
std::string_view emulatorA2A3Header();
std::string_view emulatorA5Header();
std::string_view emulatorHooksHeader();
std::string_view emulatorLinkHeader();
} // namespace ptoc

namespace ptoc::isa {
namespace {

/// Parsing a template only when it is used spares most of the headers, and the intrinsics that only they
/// need.
constexpr const char *ParsingFlags = "-std=c++17 -w -fdelayed-template-parsing -fno-exceptions -D_DEBUG "
                                     "-DPTO_COMM_NOT_SUPPORTED -DPTOC_EMULATED";

/// The kernels only issue intrinsics, so optimising them costs more than it saves. ptoc_emu_hooks.hpp says
/// what the sanitizer is for.
constexpr const char *LibraryFlags =
    " -O0 -fwrapv -ffp-contract=off -fno-strict-aliasing -fsanitize=thread -fno-sanitize-link-runtime"
    " -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-func-entry-exit=0"
    " -mllvm -tsan-instrument-memintrinsics=0 -mllvm -tsan-instrument-atomics=0"
    " -shared -fPIC -fvisibility=hidden -nostdlib++ -Wl,-z,defs -Wl,-Bsymbolic -s";

/// The same inline functions have other bodies on the other side, so each side has its own namespaces.
std::string unitFor(CoreKind core, TargetKind target) {
  const bool isA2A3 = target == TargetKind::A2A3, isCube = core == CoreKind::Cube;
  const std::string side = isCube ? "CUBE" : "VEC", version = isA2A3 ? "220" : "310";
  std::string text = "#define __CCE_AICORE__ " + version + "\n#define __NPU_ARCH__ " +
                     (isA2A3 ? "2201" : "3101") + "\n#define __DAV_" + side + "__\n#define __DAV_C" +
                     version + "_" + side + "__\n";
  for (const char *name : {"pto", "ptoc_kernel", "ptoc_dispatch"})
    text.append("#define ").append(name).append(" ").append(name).append("_").append(nameOf(core)) += '\n';
  return text + "#include \"" + (isCube ? "ptoc_emu_hooks.hpp" : "ptoc_emu.hpp") + "\"\n#include \"" +
         std::string(LauncherFile) + "\"\n";
}

} // namespace

Recipe emulatorRecipe(const Program &program, const std::string &ptoIsa) {
  const bool runs = program.target == TargetKind::A2A3;
  Recipe recipe{.tools = findEmulatorToolchain(ptoIsa),
                .files = emitCpp(program, runs ? Steps::Marked : Steps::Unmarked),
                .flags = std::string(ParsingFlags) + (runs ? LibraryFlags : " -fsyntax-only"),
                .fixOnFailure = "--emit=kernels writes the files that it names",
                .makesLibrary = runs};
  // Without this, Clang 19 takes the bf16 that a function returns for an f32, and rounds it again.
  if (runs && usesBf16(program))
    recipe.flags += " -mllvm -fast-isel=false";
  recipe.files.insert(recipe.files.end(), {{"ptoc_emu.hpp", std::string(emulatorHeader())},
                                           {"ptoc_emu_a2a3.hpp", std::string(emulatorA2A3Header())},
                                           {"ptoc_emu_a5.hpp", std::string(emulatorA5Header())},
                                           {"ptoc_emu_hooks.hpp", std::string(emulatorHooksHeader())},
                                           {"ptoc_emu_link.hpp", std::string(emulatorLinkHeader())}});
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    recipe.units.push_back(std::string(nameOf(core)) + "-side.cpp"); // No block's file has a hyphen.
    recipe.files.push_back({recipe.units.back(), unitFor(core, program.target)});
  }
  return recipe;
}

} // namespace ptoc::isa
