#pragma once

#include "IR/Location.h"

#include "llvm/ADT/StringExtras.h"

namespace ptoc::frontend {

/// Both count from 1; the column counts characters.
struct Position {
  uint32_t line = 0, column = 0;
};

/// Text that is known to be UTF-8. It borrows its name and bytes.
class SourceFile {
public:
  /// Drops a byte order mark. Throws `BadText` for any other encoding.
  SourceFile(llvm::StringRef name, llvm::StringRef bytes);

  llvm::StringRef name() const { return path; }
  llvm::StringRef text() const { return contents; }
  uint32_t lineCount() const { return lineStarts.size(); }
  /// Without its line ending.
  llvm::StringRef lineText(uint32_t line) const;

  /// Makes the lines after `line` stand for `origin`, or for themselves. Calls go down the file.
  void redirect(uint32_t line, std::optional<Location> origin) { redirections.push_back({line, origin}); }
  /// Where a user is sent for `position`. A redirected line has the column 0.
  Location locate(Position position) const;
  SourcePoint pointAt(Position position) const;
  /// For a fault of the text itself, so a redirected line is shown too.
  Diagnostic diagnose(Position position, ErrorCode code, std::string message, std::string fix = {}) const;

private:
  struct Redirection {
    uint32_t after;
    std::optional<Location> origin;
  };

  void requireUtf8() const;
  [[noreturn]] void refuse(size_t offset, const std::string &message) const;

  llvm::StringRef path, contents;
  std::vector<uint32_t> lineStarts{0};
  std::vector<Redirection> redirections;
};

/// The bytes in the line ending that `text` starts with: LF, CR LF or a lone CR. 0 if there is none.
inline size_t lineEndingLength(llvm::StringRef text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with("\n") || text.starts_with("\r");
}

/// The meaning of what stands between the quotes of a string.
std::string unescaped(llvm::StringRef written);

inline bool continuesName(char c) { return llvm::isAlnum(c) || c == '_'; }

} // namespace ptoc::frontend
