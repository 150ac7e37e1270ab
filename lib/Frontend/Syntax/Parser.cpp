// Taking tokens, and recovering from errors.
#include "Frontend/Syntax/Parser.h"

#include "Frontend/Syntax/Limits.h"
#include "Frontend/Syntax/Suggest.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {

std::string describe(const Token &token) {
  constexpr size_t LongestShown = 40;
  switch (token.kind) {
  case Token::Kind::LineEnd: return "the end of the line";
  case Token::Kind::FileEnd: return "the end of the file";
  case Token::Kind::String: return "a string";
  default: return "'" + token.text.take_front(LongestShown).str() + "'";
  }
}

bool isReserved(llvm::StringRef name) {
  constexpr llvm::StringLiteral Words[] = {"and", "or",     "not",  "if",    "else", "for", "in",
                                           "def", "return", "true", "false", "none", "inf", "nan"};
  return llvm::is_contained(Words, name);
}

Parser::Parser(const SourceFile &file, SyntaxArena &arena, Reporter &reporter)
    : file(file), arena(arena), reporter(reporter), lexer(file, reporter), token(lexer.next()),
      following(lexer.next()) {}

Token Parser::advance() {
  previous = std::exchange(token, following);
  // One line end stands for a run of them, so that `following` sees an `else` on a later line.
  do
    following = lexer.next();
  while (token.kind == Token::Kind::LineEnd && following.kind == Token::Kind::LineEnd);
  return previous;
}

bool Parser::accept(llvm::StringRef spelling) {
  const bool found = token.is(spelling);
  if (found)
    advance();
  return found;
}

void Parser::expect(llvm::StringRef spelling, llvm::StringRef purpose) {
  if (!accept(spelling))
    unexpected("'" + spelling.str() + "' " + purpose.str());
}

Token Parser::expectName(llvm::StringRef what) {
  if (token.kind != Token::Kind::Name)
    unexpected(what.str());
  if (isReserved(token.text))
    fail(token.at, describe(token) + " is a reserved word, so it cannot be " + what.str());
  return advance();
}

bool Parser::atStatementEnd() const {
  return token.kind == Token::Kind::LineEnd || token.kind == Token::Kind::FileEnd || token.is(";") ||
         token.is("}");
}

void Parser::fail(Position at, std::string message, std::string fix) {
  reporter.report(file.diagnose(at, ErrorCode::BadSyntax, std::move(message), std::move(fix)));
  throw AlreadyReported{};
}

void Parser::unexpected(const std::string &wanted) {
  if (token.kind == Token::Kind::Invalid)
    throw AlreadyReported{};
  llvm::StringRef advice = syntaxAdvice(token.text);
  if (token.kind == Token::Kind::LineEnd && previous.kind == Token::Kind::Punctuation && wanted == "a value")
    advice = "to continue an expression over lines, put it in ( )";
  if (advice.empty() && previous.kind == Token::Kind::Name)
    advice = syntaxAdvice(previous.text);
  fail(token.at, "expected " + wanted + ", but found " + describe(token), advice.str());
}

llvm::SaveAndRestore<int> Parser::nest() {
  if (depth >= MaxNesting)
    reporter.report(file.diagnose(token.at, ErrorCode::LimitExceeded,
                                  "nesting is more than " + std::to_string(MaxNesting) + " deep",
                                  "name the inner parts, and use them in later statements"));
  return {depth, depth + 1};
}

void Parser::commaSeparated(const Token &open, llvm::function_ref<void()> item) {
  const auto inside = nest();
  const std::string close = open.is("(") ? ")" : "]";
  while (!accept(close)) {
    item();
    if (accept(",") || token.is(close))
      continue;
    if (token.at.line > previous.at.line && token.kind != Token::Kind::Invalid)
      fail(open.at, "this " + describe(open) + " is not closed",
           "add '" + close + "' or ',' at the end of line " + std::to_string(previous.at.line));
    unexpected("',' or '" + close + "'");
  }
}

void Parser::sequence(bool inBlock, llvm::function_ref<void()> item) {
  while (token.kind != Token::Kind::FileEnd && !(inBlock && token.is("}"))) {
    if (token.kind == Token::Kind::LineEnd || token.is(";")) {
      advance();
      continue;
    }
    const char *start = token.text.data();
    try {
      item();
      if (!previous.is("}") && !atStatementEnd())
        unexpected("the end of the statement");
    } catch (const AlreadyReported &) {
      // A statement that fails at its first token must not be tried again.
      if (token.kind == Token::Kind::Name && token.text.data() == start)
        advance();
      skipStatement(inBlock);
    }
  }
}

void Parser::skipStatement(bool inBlock) {
  const auto startsDeclaration = [&] {
    return token.is("kernel") || token.is("def") || token.is("const") || token.is("include");
  };
  for (int braces = 0; token.kind != Token::Kind::FileEnd; advance()) {
    if (braces == 0 && inBlock && atStatementEnd() && !following.is("else"))
      return;
    if (braces == 0 && inBlock && token.is("}"))
      return;
    if (braces <= 0 && !inBlock && previous.kind == Token::Kind::LineEnd && startsDeclaration())
      return;
    braces += token.is("{") - token.is("}");
  }
}

} // namespace ptoc::frontend
