#include "Frontend/Syntax/Lexer.h"

#include "Support/Strings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace ptoc::frontend {
namespace {

// Some are only here to be refused with advice.
constexpr llvm::StringLiteral LongPunctuation[] = {
    "...", "//=", "<<=", ">>=", "//", "<<", ">>", "<=", ">=", "==", "!=", "**",
    "&&",  "||",  "->",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@="};
constexpr llvm::StringLiteral ShortPunctuation = "()[]{},:;.=+-*/%@&|^~<>!?";

bool endsLine(char c) { return c == '\n' || c == '\r'; }

struct Lookalike {
  llvm::UTF32 first, last;
  llvm::StringLiteral description;
  char ascii; ///< 0 if the character is best removed.
};

constexpr Lookalike Lookalikes[] = {
    {0x00A0, 0x00A0, "a non-breaking space", ' '},
    {0x2000, 0x200A, "a typographic space", ' '},
    {0x200B, 0x200F, "an invisible character", 0},
    {0x2010, 0x2015, "a typographic dash", '-'},
    {0x2018, 0x201F, "a curly (full-width) quotation mark", '"'},
    {0x202F, 0x202F, "a non-breaking space", ' '},
    {0x2060, 0x2060, "an invisible character", 0},
    {0x2212, 0x2212, "a typographic minus sign", '-'},
    {0x00D7, 0x00D7, "a multiplication sign", '*'},
    {0x3000, 0x3000, "a full-width space", ' '},
    {0x3001, 0x3001, "full-width punctuation", ','},
    {0x3002, 0x3002, "full-width punctuation", '.'},
    {0x300A, 0x300A, "full-width punctuation", '<'},
    {0x300B, 0x300B, "full-width punctuation", '>'},
    {0x3010, 0x3010, "full-width punctuation", '['},
    {0x3011, 0x3011, "full-width punctuation", ']'},
    {0xFEFF, 0xFEFF, "a byte order mark in the middle of the file", 0},
};

std::optional<Lookalike> lookalikeOf(llvm::UTF32 code) {
  if (code >= 0xFF01 && code <= 0xFF5E) {
    const auto ascii = static_cast<char>(code - 0xFF01 + '!');
    if (llvm::isAlnum(ascii))
      return Lookalike{code, code, "a full-width character", ascii};
    return Lookalike{code, code, "full-width punctuation", ascii};
  }
  for (const Lookalike &row : Lookalikes)
    if (code >= row.first && code <= row.last)
      return row;
  return std::nullopt;
}

} // namespace

Token Lexer::next() {
  for (;;) {
    skipBlanks();
    if (rest.empty())
      return {Token::Kind::FileEnd, {}, position};
    const char first = rest.front();
    if (endsLine(first)) {
      const Token token{Token::Kind::LineEnd, {}, position};
      skipLineEnding();
      return token;
    }
    if (llvm::isDigit(first) || (first == '.' && rest.size() > 1 && llvm::isDigit(rest[1])))
      return take(Token::Kind::Number, numberLength());
    if (continuesName(first))
      return take(Token::Kind::Name, rest.take_while(continuesName).size());
    if (first == '"' || first == '\'')
      return string();
    if (ShortPunctuation.contains(first)) {
      const auto *longer = llvm::find_if(
          LongPunctuation, [&](llvm::StringRef text) { return text[0] == first && rest.starts_with(text); });
      return punctuation(
          take(Token::Kind::Punctuation, longer == std::end(LongPunctuation) ? 1 : longer->size()));
    }
    if (const std::optional<Token> token = foreign())
      return *token;
  }
}

void Lexer::skipBlanks() {
  while (!rest.empty()) {
    const char first = rest.front();
    if (first == ' ' || first == '\t' || first == '\f') {
      take(Token::Kind::Invalid, 1);
    } else if (first == '#') {
      // The column stays, so that a message about the end of this line points at the end of its code.
      rest = rest.drop_until(endsLine);
    } else if (first == '\\' && lineEndingLength(rest.drop_front())) {
      rest = rest.drop_front();
      skipLineEnding();
    } else if (openBrackets && endsLine(first)) {
      skipLineEnding();
    } else {
      return;
    }
  }
}

void Lexer::skipLineEnding() {
  rest = rest.drop_front(lineEndingLength(rest));
  position = {position.line + 1, 1};
}

Token Lexer::take(Token::Kind kind, size_t length) {
  const Token token{kind, rest.take_front(length), position};
  rest = rest.drop_front(length);
  position.column += llvm::count_if(token.text, startsCharacter);
  return token;
}

size_t Lexer::numberLength() const {
  const bool isHex = rest.starts_with_insensitive("0x");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool signsExponent = (c == '-' || c == '+') && !isHex && llvm::toLower(rest[length - 1]) == 'e';
    if (!continuesName(c) && c != '.' && !signsExponent)
      break;
  }
  return length;
}

Token Lexer::string() {
  if (rest.starts_with(R"(""")")) {
    report(position, "there are no docstrings", "start each line of a comment with #");
    const size_t close = rest.find(R"(""")", 3);
    const char *end = close == llvm::StringRef::npos ? rest.end() : rest.data() + close + 3;
    const Token token{Token::Kind::Invalid, {}, position};
    while (rest.data() < end)
      if (endsLine(rest.front()))
        skipLineEnding();
      else
        take(Token::Kind::Invalid, 1);
    return token;
  }
  size_t length = 1;
  for (bool escaped = false; length < rest.size() && !endsLine(rest[length]); ++length) {
    if (!escaped && rest[length] == rest.front())
      return take(Token::Kind::String, length + 1);
    escaped = !escaped && rest[length] == '\\';
  }
  report(position, "this string does not end on its line", "close it with " + rest.take_front().str());
  openBrackets = 0;
  return take(Token::Kind::Invalid, length);
}

Token Lexer::punctuation(Token token) {
  if (token.is("(") || token.is("["))
    ++openBrackets;
  else if (openBrackets && (token.is(")") || token.is("]")))
    --openBrackets;
  else if (token.is("{") || token.is("}")) // No bracket holds a brace, so one that is left open ends here.
    openBrackets = 0;
  return token;
}

std::optional<Token> Lexer::foreign() {
  const llvm::UTF8 *bytes = rest.bytes_begin();
  llvm::UTF32 code = 0;
  llvm::convertUTF8Sequence(&bytes, rest.bytes_end(), &code, llvm::strictConversion);
  const Token token = take(Token::Kind::Invalid, bytes - rest.bytes_begin());
  const std::string number = "U+" + llvm::utohexstr(code, false, 4);
  const std::optional<Lookalike> lookalike = lookalikeOf(code);
  if (!lookalike) {
    const bool isControl = code < 0xA0 && !llvm::isPrint(static_cast<char>(code));
    report(token.at,
           (isControl ? number : "'" + token.text.str() + "' (" + number + ")") + " cannot appear in code",
           code < 0xA0 ? "" : "names are ASCII; other scripts belong in comments and strings");
    take(Token::Kind::Invalid, rest.take_until([](char c) { return llvm::isASCII(c); }).size());
    return token;
  }
  const std::string description = lookalike->description.str();
  if (lookalike->ascii == ' ' || lookalike->ascii == 0) {
    report(token.at, number + " is " + description, lookalike->ascii ? "use an ordinary space" : "remove it");
    return std::nullopt;
  }
  report(token.at, "'" + token.text.str() + "' (" + number + ") is " + description,
         "write the ASCII '" + std::string(1, lookalike->ascii) + "'");
  if (const size_t index = ShortPunctuation.find(lookalike->ascii); index != llvm::StringRef::npos)
    return punctuation({Token::Kind::Punctuation, ShortPunctuation.substr(index, 1), token.at});
  // The rest of a string or a comment may be in any script.
  rest = rest.drop_until(endsLine);
  openBrackets = 0;
  return token;
}

void Lexer::report(Position at, std::string message, std::string fix) {
  reporter.report(file.diagnose(at, ErrorCode::BadText, std::move(message), std::move(fix)));
}

} // namespace ptoc::frontend
