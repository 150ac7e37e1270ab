#pragma once

#include "Compiler/Input.h"
#include "Compiler/Options.h"
#include "Runtime/Module/Module.h"

namespace ptoc {

struct CompileResult {
  std::optional<Module> module;        ///< None if there was an error.
  std::vector<Diagnostic> diagnostics; ///< Warnings and errors, in order.
};

/// The whole compiler in one call. It neither prints nor throws, and leaves no file.
CompileResult compile(const Input &input, const CompileOptions &options);

} // namespace ptoc
