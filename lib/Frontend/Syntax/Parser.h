#pragma once

#include "Frontend/Syntax/Ast.h"
#include "Frontend/Syntax/Lexer.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ptoc::frontend {

/// Recursive descent. After an error it skips to the next statement or declaration.
class Parser {
public:
  Parser(const SourceFile &file, SyntaxArena &arena, Reporter &reporter);

  std::vector<Declaration> parseFile();
  /// The `NAME=expression` of a `-D`.
  std::optional<Declaration> parseDefine();

private:
  using Exprs = llvm::SmallVector<const Expr *, 6>;

  // Tokens.
  Token advance();
  bool accept(llvm::StringRef spelling);
  void expect(llvm::StringRef spelling, llvm::StringRef purpose);
  Token expectName(llvm::StringRef what);
  bool atStatementEnd() const;
  [[noreturn]] void fail(Position at, std::string message, std::string fix = {});
  [[noreturn]] void unexpected(const std::string &wanted);
  /// One level further in, until the result is destroyed.
  llvm::SaveAndRestore<int> nest();
  /// The comma-separated items after the bracket `open`, and the closing one.
  void commaSeparated(const Token &open, llvm::function_ref<void()> item);
  /// Runs `item` for each statement up to the end of the block or file.
  void sequence(bool inBlock, llvm::function_ref<void()> item);
  void skipStatement(bool inBlock);

  // Declarations and statements.
  Declaration declaration();
  ParameterDecl parameter(bool ofKernel);
  Block block();
  const Stmt *statement();
  const Stmt *simpleStatement();
  const Stmt *loop();
  const Stmt *branch();

  // Expressions.
  const Expr *expression(Precedence loosest = Precedence::Or);
  /// Expressions with commas between them are a list.
  const Expr *expressions();
  const Expr *comparisons(const Expr *left);
  const Expr *prefixed(Precedence loosest);
  const Expr *suffixed(const Expr *base);
  const Expr *atom();
  const Expr *bracketed();
  const Expr *word();
  const Expr *number(bool negated);
  llvm::StringRef string();
  const Expr *argument();
  const Expr *index();

  Expr *make(Expr::Kind kind, Position at, llvm::StringRef text = {},
             llvm::ArrayRef<const Expr *> parts = {});
  const Stmt *make(const Stmt &stmt) { return new (arena.memory) Stmt(stmt); }

  const SourceFile &file;
  SyntaxArena &arena;
  Reporter &reporter;
  Lexer lexer;
  Token previous, token, following;
  int depth = 0;
};

/// How a message names `token`.
std::string describe(const Token &token);
/// Whether `name` cannot be a variable.
bool isReserved(llvm::StringRef name);

} // namespace ptoc::frontend
