#include "IR/Scanner.h"

#include "Support/Strings.h"

#include "llvm/ADT/StringExtras.h"

namespace ptoc {
namespace {
bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || !llvm::isASCII(c); }
} // namespace

Scanner::Scanner(llvm::StringRef file, llvm::StringRef text) : file(file), rest(text) {
  rest.consume_front("\xEF\xBB\xBF");
  startLine();
}

void Scanner::startLine() {
  ++line;
  lineText = rest.substr(0, rest.find('\n')).rtrim('\r');
}

llvm::StringRef Scanner::take(size_t length) {
  const llvm::StringRef taken = rest.take_front(length);
  rest = rest.substr(length);
  return taken;
}

char Scanner::peek() {
  rest = rest.drop_while([](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  if (rest.starts_with("#"))
    rest = rest.substr(rest.find('\n'));
  return rest.empty() ? '\0' : rest.front();
}

bool Scanner::accept(char punctuation) {
  if (peek() != punctuation)
    return false;
  take(1);
  if (punctuation == '\n')
    startLine();
  return true;
}

void Scanner::expect(char punctuation) {
  if (!accept(punctuation) && !(punctuation == '\n' && atEnd()))
    fail(punctuation == '\n' ? "expected the end of the line"
                             : std::string("expected '") + punctuation + "'");
}

void Scanner::skipBlankLines() {
  while (accept('\n')) {
  }
}

llvm::StringRef Scanner::peekWord() {
  peek();
  return rest.take_while(isWordCharacter);
}

char Scanner::peekAfterWord() {
  const size_t length = peekWord().size();
  return length < rest.size() ? rest[length] : '\0';
}

bool Scanner::acceptWord(llvm::StringRef wanted) {
  return peekWord() == wanted && !take(wanted.size()).empty();
}

llvm::StringRef Scanner::word(llvm::StringRef what) {
  if (peekWord().empty())
    fail("expected " + what.str());
  return take(peekWord().size());
}

llvm::StringRef Scanner::number() {
  size_t length = peekWord().size();
  if (peekWord().ends_with("e") && (peekAfterWord() == '-' || peekAfterWord() == '+'))
    length += 1 + rest.substr(length + 1).take_while(llvm::isDigit).size();
  return take(length);
}

std::string Scanner::string() {
  expect('"');
  std::string text;
  while (!rest.consume_front("\"")) {
    uint8_t escaped = 0;
    if (rest.empty() || rest.front() == '\n')
      fail("this string has no closing quote");
    if (!rest.consume_front("\\"))
      text += take(1);
    else if (take(2).getAsInteger(16, escaped))
      fail("a backslash is followed by two hexadecimal digits");
    else
      text += static_cast<char>(escaped);
  }
  return text;
}

Location Scanner::here() {
  peek();
  const llvm::StringRef before = lineText.take_front(rest.data() - lineText.data());
  const auto characters = llvm::count_if(before, startsCharacter);
  return {file, line, static_cast<uint32_t>(characters + 1), lineText};
}

void Scanner::failAt(const Location &location, const std::string &message) {
  throw Error(diagnose(&location, ErrorCode::InvalidGraph, message));
}

} // namespace ptoc
