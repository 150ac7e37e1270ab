#include "Frontend/Evaluator/Unit.h"

#include "Frontend/Syntax/Limits.h"
#include "Frontend/Syntax/Parser.h"
#include "Frontend/Syntax/Suggest.h"
#include "Support/InputFile.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>

namespace ptoc {
std::string_view convolutionPrelude();
std::string_view functionsPrelude();
std::string_view indexingPrelude();
std::string_view layersPrelude();
std::string_view layoutPrelude();
std::string_view microscalingPrelude();
std::string_view randomPrelude();
std::string_view ranksPrelude();
} // namespace ptoc

namespace ptoc::frontend {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuseSize(const std::string &path) {
  throw Error({ErrorCode::LimitExceeded, "the source is larger than the limit of 16 MiB", {path, 1, 1}});
}

std::string readSource(const std::string &path) {
  InputFile file(path);
  if (file.size() > MaxSourceBytes)
    refuseSize(path);
  return file.read(0, file.size());
}

} // namespace

Unit::Unit(Program &program, const FrontendOptions &options, Reporter &reporter,
           std::vector<std::string> &filesRead)
    : program(program), options(options), reporter(reporter), filesRead(filesRead),
      preludeName(program.save("<prelude>")), origins(program, filesRead) {
  for (const std::string_view text :
       {convolutionPrelude(), functionsPrelude(), indexingPrelude(), layersPrelude(), layoutPrelude(),
        microscalingPrelude(), randomPrelude(), ranksPrelude()})
    for (const Declaration &helper :
         Parser(files.emplace_back(preludeName, text), arena, reporter).parseFile())
      declare(composites, helper);
}

SourceFile &Unit::open(llvm::StringRef name, llvm::StringRef text) {
  return files.emplace_back(program.save(name), program.save(text));
}

void Unit::load(const std::string &path, std::string_view text) {
  std::error_code ignored;
  canonicalPaths.insert(fs::canonical(path, ignored));
  filesRead.push_back(path);
  bytesRead += text.size();
  if (bytesRead > MaxSourceBytes)
    refuseSize(path);
  SourceFile &file = open(path, text);
  origins.applyDirectives(file, reporter);
  for (const Declaration &declaration : Parser(file, arena, reporter).parseFile())
    if (declaration.kind == Declaration::Kind::Include)
      include(declaration);
    else
      declare(declaration.kind == Declaration::Kind::Kernel ? kernels : globals, declaration);
}

void Unit::declare(Table &table, const Declaration &declaration) {
  const auto redefine = [&](llvm::StringRef name, Position at, SourcePoint first) {
    Diagnostic diagnostic =
        declaration.file->diagnose(at, ErrorCode::Redefinition, "'" + name.str() + "' is declared twice");
    diagnostic.notes.push_back({std::move(first), "it was first declared here"});
    reporter.report(std::move(diagnostic));
  };
  if (const auto [entry, isNew] = table.insert({declaration.name, declaration}); !isNew)
    redefine(declaration.name, declaration.at, entry->second.file->pointAt(entry->second.at));
  llvm::SmallDenseMap<llvm::StringRef, Position> parameters;
  for (const ParameterDecl &parameter : declaration.parameters)
    if (const auto [entry, isNew] = parameters.try_emplace(parameter.name, parameter.at); !isNew)
      redefine(parameter.name, parameter.at, declaration.file->pointAt(entry->second));
}

std::string Unit::find(const Declaration &directive) const {
  std::vector<std::string> folders{fs::path(directive.file->name().str()).parent_path()};
  llvm::append_range(folders, options.includeDirs);
  std::error_code ignored;
  for (std::string &folder : folders) {
    const fs::path candidate = fs::path(folder) / directive.name.str();
    if (fs::exists(candidate, ignored))
      return candidate;
    folder = "'" + (folder.empty() ? "." : folder) + "'";
  }
  throw Error({.code = ErrorCode::FileAccess,
               .message = "cannot find '" + directive.name.str() + "' in " + llvm::join(folders, ", "),
               .fix = "name its folder with -I"});
}

void Unit::include(const Declaration &directive) {
  try {
    const std::string path = find(directive);
    std::error_code ignored;
    if (canonicalPaths.contains(fs::canonical(path, ignored)))
      return;
    const llvm::SaveAndRestore deeper(includeDepth, includeDepth + 1);
    if (includeDepth > MaxNesting)
      throw Error(ErrorCode::LimitExceeded,
                  "includes are nested more than " + std::to_string(MaxNesting) + " deep");
    load(path, readSource(path));
  } catch (const Error &error) {
    Diagnostic diagnostic = error.diagnostic();
    if (diagnostic.where.file.empty())
      diagnostic.where = directive.file->pointAt(directive.at);
    else
      diagnostic.notes.push_back({directive.file->pointAt(directive.at), "it is included here"});
    reporter.report(std::move(diagnostic));
  }
}

void Unit::applyDefines() {
  std::vector<llvm::StringRef> constants;
  for (const auto &[name, declaration] : globals)
    if (declaration.kind == Declaration::Kind::Const)
      constants.push_back(name);

  for (const std::string &text : options.defines) {
    const std::optional<Declaration> define = Parser(open("-D " + text, text), arena, reporter).parseDefine();
    if (!define)
      continue;
    if (llvm::is_contained(constants, define->name)) {
      globals[define->name] = *define;
      continue;
    }
    std::string fix = spellingAdvice(define->name, constants);
    if (fix.empty() && !constants.empty())
      fix = "its constants include " + llvm::join(llvm::ArrayRef(constants).take_front(20), ", ");
    Diagnostic diagnostic = define->file->diagnose(
        define->at, ErrorCode::UnknownName, "the program has no constant '" + define->name.str() + "'", fix);
    diagnostic.notes.push_back(
        {{}, "-D replaces a `const`; a dynamic size or an int is given at launch, with --arg"});
    reporter.report(std::move(diagnostic));
  }
}

} // namespace ptoc::frontend
