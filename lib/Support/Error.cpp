#include "Support/Error.h"

#include "Support/Strings.h"

namespace ptoc {
namespace {

struct Row {
  std::string_view code, name;
};
constexpr Row Rows[] = {
#define PTOC_ERROR(Enumerator, code, name) {code, name},
#include "Support/ErrorCodes.def"
};

/// Spaces that reach `column`, keeping tabs, and two for each wide (CJK or emoji) character.
std::string indentTo(std::string_view line, uint32_t column) {
  std::string indent;
  for (unsigned char byte : line) {
    if (!startsCharacter(static_cast<char>(byte)))
      continue;
    if (column-- <= 1)
      break;
    indent += byte == '\t' ? "\t" : byte >= 0xE3 ? "  " : " ";
  }
  return indent;
}

std::string painted(std::string_view text, std::string_view style, bool colour) {
  return colour ? "\033[" + std::string(style) + "m" + std::string(text) + "\033[0m" : std::string(text);
}

std::string entry(const SourcePoint &where, const std::string &severity, const std::string &message,
                  bool colour) {
  std::string place = where.file;
  if (where.line)
    place += ":" + std::to_string(where.line) + (where.column ? ":" + std::to_string(where.column) : "");
  std::string text = place.empty() ? "" : painted(place + ":", "1", colour) + " ";
  text += severity + " " + message + "\n";
  if (!where.lineText.empty())
    text += where.lineText + "\n";
  if (!where.lineText.empty() && where.column)
    text += indentTo(where.lineText, where.column) + painted("^", "1;32", colour) + "\n";
  return text;
}

} // namespace

std::string_view codeOf(ErrorCode code) { return Rows[static_cast<int>(code)].code; }
std::string_view nameOf(ErrorCode code) { return Rows[static_cast<int>(code)].name; }

std::optional<ErrorCode> parseErrorCode(std::string_view text) {
  for (ErrorCode code : AllErrorCodes)
    if (text == codeOf(code) || text == nameOf(code))
      return code;
  return std::nullopt;
}

int exitStatusOf(ErrorCode code) {
  switch (code) {
  case ErrorCode::BadUsage:
  case ErrorCode::BadPassList: return 2;
  case ErrorCode::Hazard:
  case ErrorCode::Mismatch: return 3;
  case ErrorCode::CompilerBug: return 70;
  default: return 1;
  }
}

std::string Diagnostic::render(bool colour) const {
  const std::string severity =
      isWarning ? painted("warning:", "1;35", colour) : painted("error:", "1;31", colour);
  const std::string heading = std::string(codeOf(code)) + " " + std::string(nameOf(code)) + ": " + message;
  std::string text = entry(where, severity, heading, colour);
  for (const Note &note : notes)
    text += entry(note.where, painted("note:", "1;36", colour), note.message, colour);
  if (!fix.empty())
    text += entry({}, painted("fix:", "1;32", colour), fix, colour);
  return text;
}

void compilerBug(std::string_view what) { throw Error(ErrorCode::CompilerBug, std::string(what)); }

} // namespace ptoc
