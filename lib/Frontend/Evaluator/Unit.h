#pragma once

#include "Frontend/Evaluator/Origins.h"
#include "Frontend/Frontend.h"
#include "Frontend/Syntax/Ast.h"
#include "Frontend/Syntax/Reporter.h"

#include "llvm/ADT/MapVector.h"

#include <deque>
#include <set>

namespace ptoc::frontend {

/// The declarations of a file, of all that it includes, and of the prelude.
class Unit {
public:
  using Table = llvm::MapVector<llvm::StringRef, Declaration>;

  /// `program` keeps the text, which its locations will refer to.
  Unit(Program &program, const FrontendOptions &options, Reporter &reporter,
       std::vector<std::string> &filesRead);

  void load(const std::string &path, std::string_view text);
  /// Replaces the values of the constants that `-D` names.
  void applyDefines();

  bool isPrelude(const SourceFile *file) const { return file->name().data() == preludeName.data(); }

  Table globals;    ///< Constants and helpers.
  Table kernels;    ///< Apart from those, so that a kernel may have the name of an operation that it calls.
  Table composites; ///< The prelude's helpers.

private:
  SourceFile &open(llvm::StringRef name, llvm::StringRef text);
  void declare(Table &table, const Declaration &declaration);
  void include(const Declaration &directive);
  std::string find(const Declaration &directive) const;

  Program &program;
  const FrontendOptions &options;
  Reporter &reporter;
  std::vector<std::string> &filesRead;
  SyntaxArena arena;
  std::deque<SourceFile> files;
  llvm::StringRef preludeName; ///< All its files share this very string.
  Origins origins;
  std::set<std::string> canonicalPaths;
  int64_t bytesRead = 0;
  int includeDepth = 0;
};

} // namespace ptoc::frontend
