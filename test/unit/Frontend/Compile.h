#pragma once

#include "Frontend/Frontend.h"
#include "IR/Verifier.h"

namespace ptoc {

/// What the frontend makes of some text.
struct Compiled {
  explicit Compiled(std::string_view text) : program(compileText("test.pto", text, {}, diagnostics)) {
    if (program)
      verify(*program);
  }

  std::string report() const {
    std::string text;
    for (const Diagnostic &diagnostic : diagnostics.all())
      text += diagnostic.render();
    return text;
  }

  /// Such as "F21003 F21004".
  std::string codes() const {
    std::string text;
    for (const Diagnostic &diagnostic : diagnostics.all())
      text += (text.empty() ? "" : " ") + std::string(codeOf(diagnostic.code));
    return text;
  }

  Diagnostics diagnostics;
  std::unique_ptr<Program> program;
};

inline std::string kernelWith(const std::string &body) {
  return "kernel k(x: f32[8], n: int, out y: f32[8]) {\n" + body + "\n}\n";
}

} // namespace ptoc
