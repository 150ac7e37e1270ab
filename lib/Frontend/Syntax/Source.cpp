#include "Frontend/Syntax/Source.h"

#include "Support/Strings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace ptoc::frontend {

SourceFile::SourceFile(llvm::StringRef name, llvm::StringRef bytes) : path(name), contents(bytes) {
  contents.consume_front("\xEF\xBB\xBF");
  for (size_t offset = 0; offset < contents.size(); ++offset)
    if (contents[offset] <= '\r' && lineEndingLength(contents.substr(offset)) == 1)
      lineStarts.push_back(offset + 1);
  requireUtf8();
}

void SourceFile::requireUtf8() const {
  using namespace std::string_view_literals;
  if (contents.starts_with("\xFF\xFE\0\0"sv) || contents.starts_with("\0\0\xFE\xFF"sv))
    refuse(0, "this file is UTF-32, but source must be UTF-8");
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF"))
    refuse(0, "this file is UTF-16, but source must be UTF-8");
  if (const size_t zero = contents.find('\0'); zero != llvm::StringRef::npos)
    refuse(zero, "this file holds a zero byte, so it is UTF-16 or no text at all, but source must be UTF-8");
  const llvm::UTF8 *stop = contents.bytes_begin();
  if (!llvm::isLegalUTF8String(&stop, contents.bytes_end()))
    refuse(stop - contents.bytes_begin(),
           "byte 0x" + llvm::utohexstr(*stop) +
               " is not UTF-8; the file may be in GBK, Latin-1 or another legacy encoding");
}

void SourceFile::refuse(size_t offset, const std::string &message) const {
  const auto line = static_cast<uint32_t>(llvm::upper_bound(lineStarts, offset) - lineStarts.begin());
  const llvm::StringRef before = contents.slice(lineStarts[line - 1], offset);
  // Only what can be printed is shown.
  const llvm::StringRef shown = before.take_while([](char c) { return llvm::isPrint(c) || c == '\t'; });
  const Location location{path, line, static_cast<uint32_t>(llvm::count_if(before, startsCharacter) + 1),
                          shown};
  throw Error({ErrorCode::BadText, message, pointOf(&location), {}, "save the file as UTF-8"});
}

llvm::StringRef SourceFile::lineText(uint32_t line) const {
  const size_t end = line < lineStarts.size() ? lineStarts[line] : contents.size();
  return contents.slice(lineStarts[line - 1], end).rtrim("\r\n");
}

Location SourceFile::locate(Position position) const {
  const auto next = llvm::partition_point(
      redirections, [&](const Redirection &redirection) { return redirection.after < position.line; });
  const Location own{path, position.line, position.column, lineText(position.line)};
  return next == redirections.begin() ? own : std::prev(next)->origin.value_or(own);
}

SourcePoint SourceFile::pointAt(Position position) const {
  const Location location = locate(position);
  return pointOf(&location);
}

Diagnostic SourceFile::diagnose(Position position, ErrorCode code, std::string message,
                                std::string fix) const {
  Diagnostic diagnostic{code, std::move(message), pointAt(position), {}, std::move(fix)};
  if (diagnostic.where.column == 0) {
    const Location own{path, position.line, position.column, lineText(position.line)};
    diagnostic.notes.push_back({pointOf(&own), "in the text that stands for that line"});
  }
  return diagnostic;
}

std::string unescaped(llvm::StringRef written) {
  constexpr llvm::StringLiteral Escapes = "\\\"'nt", Meanings = "\\\"'\n\t";
  std::string text;
  for (size_t i = 0; i < written.size(); ++i) {
    // As in Python, any other backslash stands for itself.
    const size_t escape = written[i] == '\\' ? Escapes.find(written[i + 1]) : llvm::StringRef::npos;
    if (escape == llvm::StringRef::npos) {
      text += written[i];
    } else {
      text += Meanings[escape];
      ++i;
    }
  }
  return text;
}

} // namespace ptoc::frontend
