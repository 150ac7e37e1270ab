#include "Frontend/Evaluator/Origins.h"

#include "Frontend/Syntax/Limits.h"
#include "Frontend/Syntax/LineDirectives.h"
#include "Support/InputFile.h"

#include <filesystem>

namespace ptoc::frontend {
namespace {

std::string pathOf(const std::string &name, const SourceFile &naming) {
  const std::filesystem::path beside = std::filesystem::path(naming.name().str()).parent_path() / name;
  std::error_code ignored;
  return std::filesystem::exists(beside, ignored) ? beside.string() : name;
}

} // namespace

void Origins::applyDirectives(SourceFile &file, Reporter &reporter) {
  for (const LineDirective &directive : findLineDirectives(file, reporter)) {
    if (directive.file.empty()) {
      file.redirect(directive.at, std::nullopt);
      continue;
    }
    const SourceFile &origin = open(pathOf(directive.file, file));
    const llvm::StringRef text = directive.line <= origin.lineCount() ? origin.lineText(directive.line) : "";
    file.redirect(directive.at, Location{origin.name(), directive.line, 0, text});
  }
}

const SourceFile &Origins::open(const std::string &path) {
  if (const auto known = files.find(path); known != files.end())
    return known->second;
  SourceFile &origin = files.try_emplace(path, program.save(path), "").first->second;
  try {
    InputFile input(path);
    if (input.size() > MaxSourceBytes - bytesRead)
      return origin;
    bytesRead += input.size();
    origin = SourceFile(origin.name(), program.save(input.read(0, input.size())));
  } catch (const Error &) {
    return origin; // It is missing or no text, so its lines are named but not shown.
  }
  if (!llvm::is_contained(filesRead, path))
    filesRead.push_back(path);
  return origin;
}

} // namespace ptoc::frontend
