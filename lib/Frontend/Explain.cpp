#include "Frontend/Explain.h"

#include "llvm/ADT/StringRef.h"

namespace ptoc {
namespace {

std::string heading(ErrorCode code) { return std::string(codeOf(code)) + " " + std::string(nameOf(code)); }

/// Breaks `text` at spaces into lines that suit a terminal.
std::string wrapped(llvm::StringRef text) {
  constexpr size_t Width = 96;
  std::string lines;
  while (text.size() > Width) {
    const size_t end = text.take_front(Width + 1).rfind(' ');
    lines += text.take_front(end).str() + "\n";
    text = text.drop_front(end + 1);
  }
  return lines + text.str() + "\n";
}

std::string indented(llvm::StringRef program) {
  std::string lines;
  for (program = program.trim('\n'); !program.empty(); program = program.split('\n').second)
    lines += llvm::StringRef("    " + program.split('\n').first.str()).rtrim().str() + "\n";
  return lines;
}

} // namespace

// Indented code reads well both in a terminal and as Markdown.
std::string explain(ErrorCode code) {
  const Explanation &entry = explanationOf(code);
  std::string text = heading(code) + "\n\n" + wrapped(entry.cause);
  if (!entry.wrong.empty())
    text += "\nWrong:\n\n" + indented(entry.wrong) + "\nRight:\n\n" + indented(entry.right);
  return text;
}

std::string errorsPage() {
  std::string page = R"(# Errors and warnings

A diagnostic is `file:line:column: error: CODE NAME: message`, then the source line with a caret, then notes and a
fix. Under a [line directive](language.md#line-directives) it has no column and no caret.
`ptoc explain CODE` prints an entry of this page, which is generated from `lib/Frontend/Explanations.cpp`.

| Codes | Subject |
|---|---|
| `F0` | Text, names and calls |
| `F2` | Types, shapes and control flow |
| `F4` | Graphs and passes |
| `F6` | Code generation |
| `F7` | Launching, and the workspace |
| `FC` | Tiles, matmul and views |
)";
  for (ErrorCode code : AllErrorCodes)
    page += "\n## " + explain(code);
  return page;
}

} // namespace ptoc
