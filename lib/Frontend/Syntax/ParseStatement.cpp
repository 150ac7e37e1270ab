#include "Frontend/Syntax/Parser.h"
#include "Frontend/Syntax/Suggest.h"

namespace ptoc::frontend {

std::vector<Declaration> Parser::parseFile() {
  std::vector<Declaration> declarations;
  sequence(false, [&] { declarations.push_back(declaration()); });
  return declarations;
}

std::optional<Declaration> Parser::parseDefine() {
  try {
    const Token name = expectName("the name of a constant");
    Declaration define{Declaration::Kind::Const, name.text, &file, name.at};
    if (token.kind == Token::Kind::FileEnd) {
      Expr *one = make(Expr::Kind::Integer, name.at);
      one->integer = 1;
      define.value = one;
      return define;
    }
    expect("=", "after the name");
    define.value = expression();
    if (token.kind != Token::Kind::FileEnd)
      unexpected("the end of the value");
    return define;
  } catch (const AlreadyReported &) {
    return std::nullopt;
  }
}

Declaration Parser::declaration() {
  if (accept("include")) {
    if (token.kind != Token::Kind::String)
      unexpected("a file name in quotes");
    const Position at = token.at;
    return {Declaration::Kind::Include, string(), &file, at};
  }
  if (accept("const")) {
    const Token name = expectName("the name of a constant");
    expect("=", "and the constant's value");
    return {Declaration::Kind::Const, name.text, &file, name.at, expression()};
  }
  if (token.kind == Token::Kind::Name && following.is("="))
    fail(token.at, "only constants can be bound outside a kernel or helper",
         "write `const " + token.text.str() + " = ...`");
  if (token.is("@"))
    fail(token.at, "there are no decorators",
         "declare an entry point as `kernel name(x: f32[N], out y: f32[N]) { }`");
  if (!accept("kernel") && !accept("def"))
    unexpected("'kernel', 'def', 'const' or 'include'");

  const bool isKernel = previous.is("kernel");
  const Token name = expectName(isKernel ? "the name of a kernel" : "the name of a helper");
  expect("(", "and the parameters");
  llvm::SmallVector<ParameterDecl> parameters;
  commaSeparated(Token(previous), [&] { parameters.push_back(parameter(isKernel)); });
  return {isKernel ? Declaration::Kind::Kernel : Declaration::Kind::Def,
          name.text,
          &file,
          name.at,
          nullptr,
          llvm::ArrayRef(parameters).copy(arena.memory),
          block()};
}

ParameterDecl Parser::parameter(bool ofKernel) {
  const bool hasDirection = (token.is("out") || token.is("inout")) && following.kind == Token::Kind::Name;
  if (hasDirection && !ofKernel)
    fail(token.at, "only a kernel's parameters are marked " + describe(token),
         "remove it: a buffer that is passed by name can be written");
  const llvm::StringRef direction = hasDirection ? advance().text : "";
  const Token name = expectName("the name of a parameter");
  ParameterDecl parameter{name.text, name.at, direction};
  if (ofKernel) {
    expect(":", "and a type such as f32[N, 64], int or float");
    parameter.type = expression();
    if (accept("=")) {
      parameter.byDefault = expression();
      if (!parameter.byDefault->is(Expr::Kind::None) || !parameter.type->is(Expr::Kind::Subscript))
        fail(parameter.byDefault->at,
             "a kernel's parameter can have a default only if it is a tensor, and only `none`");
    }
  } else if (token.is(":")) {
    fail(token.at, "a helper's parameters have no types",
         "remove the type, or declare an entry point with `kernel` in place of `def`");
  } else if (accept("=")) {
    parameter.byDefault = expression();
  }
  return parameter;
}

Block Parser::block() {
  if (token.kind == Token::Kind::LineEnd && following.is("{"))
    advance();
  if (token.is(":"))
    fail(token.at, "expected '{', but found ':'", "a block is written in braces: { ... }");
  expect("{", "to start a block");
  const Position open = previous.at;
  const auto inside = nest();
  llvm::SmallVector<const Stmt *> statements;
  sequence(true, [&] { statements.push_back(statement()); });
  if (!accept("}"))
    fail(open, "this '{' is not closed");
  return Block(statements).copy(arena.memory);
}

const Stmt *Parser::statement() {
  if (token.is("for"))
    return loop();
  if (token.is("if"))
    return branch();
  if (token.is("def") || ((token.is("kernel") || token.is("const")) && following.kind == Token::Kind::Name))
    fail(token.at, describe(token) + " can only be used outside any block",
         token.is("const") ? "remove it: a name that is bound to a constant is a constant"
                           : "close the block before it, or move the declaration out");
  if (!accept("return"))
    return simpleStatement();
  const Position at = previous.at;
  return make({Stmt::Kind::Return, at, atStatementEnd() ? nullptr : expressions()});
}

const Stmt *Parser::simpleStatement() {
  const Token first = token;
  Exprs targets;
  do
    targets.push_back(expression());
  while (accept(",") && !token.is("="));

  if (accept("=")) {
    for (const Expr *target : targets)
      if (!target->is(Expr::Kind::Name) && !target->is(Expr::Kind::Subscript))
        fail(target->at, "only a name or a window such as buf[:] can be assigned");
    return make({Stmt::Kind::Assign, first.at, expressions(), llvm::ArrayRef(targets).copy(arena.memory)});
  }
  if (!atStatementEnd())
    unexpected("the end of the statement");
  if (targets.size() > 1 || !targets[0]->is(Expr::Kind::Call)) {
    const llvm::StringRef advice = syntaxAdvice(first.text);
    fail(first.at, "this statement has no effect",
         advice.empty()
             ? "bind the value with `name = ...`; to continue an expression over lines, put it in ( )"
             : advice.str());
  }
  return make({Stmt::Kind::Call, first.at, targets[0]});
}

const Stmt *Parser::loop() {
  const Position at = advance().at;
  Exprs names;
  do {
    const Token name = expectName("the name of a loop index");
    names.push_back(make(Expr::Kind::Name, name.at, name.text));
  } while (accept(","));
  expect("in", "after the loop's index");
  return make({Stmt::Kind::For, at, expression(), llvm::ArrayRef(names).copy(arena.memory), block()});
}

const Stmt *Parser::branch() {
  Stmt stmt{Stmt::Kind::If, advance().at, expression()};
  if (token.is("="))
    fail(token.at, "'=' binds a name, and cannot be part of a condition", "compare with ==");
  stmt.body = block();
  if (token.kind == Token::Kind::LineEnd && following.is("else"))
    advance();
  if (token.is("elif"))
    unexpected("'else' or the end of the statement");
  if (!accept("else"))
    return make(stmt);
  if (token.is("if")) {
    const auto inside = nest();
    const Stmt *chained = branch();
    stmt.otherwise = Block(chained).copy(arena.memory);
  } else {
    stmt.otherwise = block();
  }
  return make(stmt);
}

} // namespace ptoc::frontend
