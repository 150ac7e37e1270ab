#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ptoc {

enum class ErrorCode : uint8_t {
#define PTOC_ERROR(Enumerator, code, name) Enumerator,
#include "Support/ErrorCodes.def"
};

inline constexpr ErrorCode AllErrorCodes[] = {
#define PTOC_ERROR(Enumerator, code, name) ErrorCode::Enumerator,
#include "Support/ErrorCodes.def"
};

std::string_view codeOf(ErrorCode code); ///< Such as "F21004".
std::string_view nameOf(ErrorCode code); ///< Such as "INVALID_VAL".
/// Accepts the code or the name.
std::optional<ErrorCode> parseErrorCode(std::string_view text);
/// 2 for wrong usage, 3 for a hazard or a mismatch, 70 for a bug in ptoc, else 1.
int exitStatusOf(ErrorCode code);

/// A place in source text, complete enough to show without the file. Empty when there is none.
struct SourcePoint {
  std::string file;
  uint32_t line = 0;   ///< From 1.
  uint32_t column = 0; ///< From 1, in characters.
  std::string lineText;
};

struct Note {
  SourcePoint where;
  std::string message;
};

/// One error or warning, at compile time or at run time.
struct Diagnostic {
  ErrorCode code;
  std::string message;
  SourcePoint where = {};
  std::vector<Note> notes = {};
  std::string fix = {};
  bool isWarning = false;

  /// The heading, the source line with a caret, the notes and the fix; ends in a line break.
  std::string render(bool colour = false) const;
};

/// How every part of ptoc gives up. It never crosses the C API.
class Error : public std::runtime_error {
public:
  explicit Error(Diagnostic diagnostic)
      : std::runtime_error(diagnostic.render()), record(std::move(diagnostic)) {}
  Error(ErrorCode code, std::string message) : Error(Diagnostic{code, std::move(message)}) {}

  const Diagnostic &diagnostic() const { return record; }

private:
  Diagnostic record;
};

/// Throws `CompilerBug`: for what no input should be able to cause.
[[noreturn]] void compilerBug(std::string_view what);

} // namespace ptoc
