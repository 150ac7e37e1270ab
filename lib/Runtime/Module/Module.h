#pragma once

#include "Runtime/Module/ControlProgram.h"
#include "Runtime/Module/DeviceCode.h"
#include "Runtime/Module/InjectedFault.h"
#include "Runtime/Module/Signature.h"
#include "Runtime/Module/SourceMap.h"

namespace ptoc {

/// How many loop-body instances a stitch batch may hold.
inline constexpr int DefaultStitchMax = 128, LargestStitchMax = 1024;

struct Kernel {
  Signature signature;
  control::Program program;
  /// Runs first, if anything receives the text. It prints, and leaves the outputs as they are.
  std::optional<control::Program> printingTwin = {};
};

/// Everything that a launch needs: the content of a `.ptom` file.
struct Module {
  DeviceCode code;
  std::vector<Kernel> kernels;
  int stitchMax = DefaultStitchMax; ///< A launch may override it.
  std::optional<SourceMap> sources = {};
  std::optional<InjectedFault> fault = {}; ///< For the commands to inject; the runtime ignores it.
  /// Some of the kernels again, compiled for arguments that are strided or share memory.
  std::optional<std::vector<Module>> layouts = {};
};

/// Throws `BadModule` unless every register, buffer, task and block that `module` names exists.
void validate(const Module &module);

std::string encodeModule(const Module &module);
/// Validates the result. `origin` names the file in errors.
Module decodeModule(std::string_view bytes, const std::string &origin = {});
Module loadModule(const std::string &path);
/// Whether `bytes` start as a module of any version does.
bool looksLikeModule(std::string_view bytes);

} // namespace ptoc
