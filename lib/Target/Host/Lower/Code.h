#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptoc::host {

/// `llvm::formatv`, as a string.
template <typename... Args>
std::string text(const char *format, const Args &...args) {
  return llvm::formatv(format, args...).str();
}

/// Lines of C.
class Code {
public:
  template <typename... Args>
  void line(const char *format, const Args &...args) {
    lines += text(format, args...) + "\n";
  }
  void append(const Code &other) { lines += other.lines; }
  /// `header { body }`
  void block(const std::string &header, const Code &body, const char *suffix = "") {
    lines += header.empty() ? "{\n" : header + " {\n";
    for (const llvm::StringRef inner : llvm::split(body.lines, '\n'))
      if (!inner.empty())
        lines.append("  ").append(inner).append("\n");
    lines.append("}").append(suffix).append("\n");
  }

  bool empty() const { return lines.empty(); }
  const std::string &str() const { return lines; }

private:
  std::string lines;
};

/// A user's name, with all that could not be part of a C identifier or a file name replaced.
inline std::string sanitized(llvm::StringRef name) {
  std::string safe = name.take_front(48).str();
  std::ranges::replace_if(safe, [](char c) { return !llvm::isAlnum(c); }, '_');
  return safe;
}

} // namespace ptoc::host
