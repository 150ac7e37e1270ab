#pragma once

#include "Frontend/Syntax/Reporter.h"
#include "Frontend/Syntax/Source.h"

namespace ptoc::frontend {

struct Token {
  /// `Invalid` stands for text that the lexer has reported. Keywords are `Name`s.
  enum class Kind : uint8_t { Name, Number, String, Punctuation, LineEnd, FileEnd, Invalid };

  Kind kind = Kind::LineEnd;
  llvm::StringRef text; ///< A string keeps its quotes.
  Position at;

  bool is(llvm::StringRef spelling) const { return text == spelling; }
};

/// Gives tokens one at a time, and no line ends inside `()` and `[]`.
class Lexer {
public:
  Lexer(const SourceFile &file, Reporter &reporter) : file(file), reporter(reporter), rest(file.text()) {}

  Token next();

private:
  void skipBlanks();
  void skipLineEnding();
  Token take(Token::Kind kind, size_t length);
  size_t numberLength() const;
  Token string();
  Token punctuation(Token token);
  /// Reports a character that is not part of the language, and gives what it must have stood for, if any.
  std::optional<Token> foreign();
  void report(Position at, std::string message, std::string fix);

  const SourceFile &file;
  Reporter &reporter;
  llvm::StringRef rest;
  Position position{1, 1};
  unsigned openBrackets = 0;
};

} // namespace ptoc::frontend
