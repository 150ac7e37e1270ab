#pragma once

#include "IR/Location.h"

namespace ptoc {

/// Reads the tokens of graph text. Line ends are tokens; other white space and comments are skipped.
class Scanner {
public:
  /// Both strings must outlive the locations that this gives.
  Scanner(llvm::StringRef file, llvm::StringRef text);

  bool atEnd() { return peek() == '\0' && rest.empty(); }
  /// The first character of the next token.
  char peek();
  bool accept(char punctuation);
  void expect(char punctuation);
  bool acceptWord(llvm::StringRef wanted);
  void skipBlankLines();

  /// Letters, digits, `_`, `.` and anything beyond ASCII; empty if the next token is no word.
  llvm::StringRef peekWord();
  llvm::StringRef word(llvm::StringRef what);
  /// A word that may hold the sign of an exponent.
  llvm::StringRef number();
  /// The character after the next word.
  char peekAfterWord();
  std::string string();

  /// Of the next token.
  Location here();
  [[noreturn]] void fail(const std::string &message) { failAt(here(), message); }
  [[noreturn]] static void failAt(const Location &location, const std::string &message);

private:
  llvm::StringRef take(size_t length);
  void startLine();

  llvm::StringRef file, rest, lineText;
  uint32_t line = 0;
};

} // namespace ptoc
