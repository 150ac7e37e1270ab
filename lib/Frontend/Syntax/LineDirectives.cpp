#include "Frontend/Syntax/LineDirectives.h"

namespace ptoc::frontend {
namespace {

/// Whether `text`, which starts with a quote, is one string that is not empty.
bool isFileName(llvm::StringRef text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text.front())
    end += text[end] == '\\' ? 2 : 1;
  return end > 1 && end + 1 == text.size();
}

} // namespace

std::vector<LineDirective> findLineDirectives(const SourceFile &file, Reporter &reporter) {
  std::vector<LineDirective> directives;
  for (uint32_t at = 1; at <= file.lineCount(); ++at) {
    const llvm::StringRef text = file.lineText(at);
    llvm::StringRef rest = text.trim();
    if (!rest.consume_front("#line") || rest.empty() || !llvm::isSpace(rest.front()))
      continue;
    rest = rest.ltrim();
    if (rest == "default") {
      directives.push_back({at});
      continue;
    }
    const llvm::StringRef number = rest.take_while(llvm::isDigit), name = rest.substr(number.size()).ltrim();
    if (number.empty() || (!name.starts_with("\"") && !name.starts_with("'")))
      continue;
    const auto refuse = [&](llvm::StringRef part, std::string message) {
      const Position position{at, static_cast<uint32_t>(part.data() - text.data() + 1)};
      reporter.report(file.diagnose(position, ErrorCode::BadSyntax, std::move(message),
                                    R"(write `#line 12 "model.py"` or `#line default`)"));
    };
    int32_t line = 0;
    if (number.getAsInteger(10, line) || line == 0)
      refuse(number, "the line of a #line directive must be from 1 to " + std::to_string(INT32_MAX));
    else if (!isFileName(name))
      refuse(name, "a #line directive must end with the name of a file, in quotes");
    else
      directives.push_back({at, unescaped(name.drop_front().drop_back()), static_cast<uint32_t>(line)});
  }
  return directives;
}

} // namespace ptoc::frontend
