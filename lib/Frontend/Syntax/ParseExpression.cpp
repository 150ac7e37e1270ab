#include "Frontend/Syntax/Limits.h"
#include "Frontend/Syntax/Parser.h"

#include "llvm/ADT/STLExtras.h"

#include <charconv>
#include <limits>

namespace ptoc::frontend {
namespace {

const Operator *operatorOf(const Token &token) {
  if (!token.text.empty())
    for (const Operator &op : Operators)
      if (token.is(op.symbol))
        return &op;
  return nullptr;
}

bool compares(const Operator *op) { return op && op->precedence == Precedence::Compare; }
Precedence tighterThan(Precedence precedence) { return Precedence(static_cast<int>(precedence) + 1); }

int consumeRadix(llvm::StringRef &digits) {
  if (digits.consume_front_insensitive("0x"))
    return 16;
  if (digits.consume_front_insensitive("0o"))
    return 8;
  return digits.consume_front_insensitive("0b") ? 2 : 10;
}

} // namespace

Expr *Parser::make(Expr::Kind kind, Position at, llvm::StringRef text, llvm::ArrayRef<const Expr *> parts) {
  if (++arena.nodeCount > MaxSyntaxNodes)
    reporter.report(
        file.diagnose(at, ErrorCode::LimitExceeded, "the program has more than 1,000,000 operations"));
  return new (arena.memory)
      Expr{kind, at, text, parts.empty() ? parts.take_front(0) : parts.copy(arena.memory)};
}

const Expr *Parser::expression(Precedence loosest) {
  const Expr *left = prefixed(loosest);
  for (const Operator *op; (op = operatorOf(token)) && op->precedence >= loosest;) {
    if (compares(op)) {
      left = comparisons(left);
      continue;
    }
    const Position at = advance().at;
    Expr *binary = make(Expr::Kind::Binary, at, {}, {left, expression(tighterThan(op->precedence))});
    binary->op = op;
    left = binary;
  }
  return left;
}

const Expr *Parser::expressions() {
  const Position at = token.at;
  Exprs items{expression()};
  if (!token.is(","))
    return items[0];
  while (accept(",") && !atStatementEnd())
    items.push_back(expression());
  return make(Expr::Kind::List, at, {}, items);
}

const Expr *Parser::comparisons(const Expr *left) {
  Exprs parts{left};
  for (const Operator *op; compares(op = operatorOf(token));) {
    const Position at = advance().at;
    Expr *link = make(Expr::Kind::Link, at, {}, expression(tighterThan(Precedence::Compare)));
    link->op = op;
    parts.push_back(link);
  }
  return make(Expr::Kind::Chain, parts[1]->at, {}, parts);
}

const Expr *Parser::prefixed(Precedence loosest) {
  const bool isNot = token.is("not") && loosest <= Precedence::Not;
  if (!isNot && !token.is("-") && !token.is("~") && !token.is("+"))
    return suffixed(atom());
  const auto inside = nest();
  const Token sign = advance();
  // The lowest integer has no positive twin.
  if (sign.is("-") && token.kind == Token::Kind::Number)
    return number(true);
  return make(Expr::Kind::Unary, sign.at, sign.text, expression(isNot ? Precedence::Not : Precedence::Unary));
}

const Expr *Parser::suffixed(const Expr *base) {
  if (!token.is("(") && !token.is("[") && !token.is("."))
    return base;
  const Token open = advance();
  Exprs parts{base};
  if (open.is(".")) {
    base = make(Expr::Kind::Attribute, base->at, expectName("an attribute such as shape").text, parts);
  } else {
    const bool isCall = open.is("(");
    if (!isCall && token.is("]"))
      fail(open.at, "there is nothing between these brackets",
           "write [:] for a whole tensor, or [1] for one element");
    commaSeparated(open, [&] { parts.push_back(isCall ? argument() : index()); });
    base = make(isCall ? Expr::Kind::Call : Expr::Kind::Subscript, base->at, {}, parts);
  }
  if (!token.is("(") && !token.is("[") && !token.is("."))
    return base;
  const auto inside = nest();
  return suffixed(base);
}

const Expr *Parser::atom() {
  if (token.kind == Token::Kind::Number)
    return number(false);
  if (token.kind == Token::Kind::Name)
    return word();
  if (token.is("(") || token.is("["))
    return bracketed();
  if (token.kind != Token::Kind::String)
    unexpected("a value");
  const Position at = token.at;
  return make(Expr::Kind::String, at, string());
}

const Expr *Parser::bracketed() {
  const Token open = advance();
  Exprs items;
  bool hasComma = false;
  commaSeparated(open, [&] {
    items.push_back(expression());
    hasComma |= token.is(",");
  });
  if (open.is("(") && items.size() == 1 && !hasComma)
    return items[0];
  return make(Expr::Kind::List, open.at, {}, items);
}

const Expr *Parser::word() {
  const Token word = token;
  Expr *expr = make(Expr::Kind::Name, word.at, word.text);
  if (word.is("true") || word.is("false")) {
    expr->kind = Expr::Kind::Bool;
    expr->integer = word.is("true");
  } else if (word.is("inf") || word.is("nan")) {
    using Limits = std::numeric_limits<double>;
    expr->kind = Expr::Kind::Float;
    expr->real = word.is("inf") ? Limits::infinity() : Limits::quiet_NaN();
  } else if (word.is("none")) {
    expr->kind = Expr::Kind::None;
  } else if (isReserved(word.text)) {
    unexpected("a value");
  }
  advance();
  return expr;
}

const Expr *Parser::number(bool negated) {
  const Token literal = advance();
  llvm::StringRef digits = literal.text;
  const int radix = consumeRadix(digits);
  std::string text = (negated ? "-" : "") + digits.str();
  std::erase(text, '_');

  const bool isFloat = radix == 10 && digits.find_first_of(".eE") != llvm::StringRef::npos;
  Expr *expr = make(isFloat ? Expr::Kind::Float : Expr::Kind::Integer, literal.at);
  const char *end = text.data() + text.size();
  double real = 0;
  const auto [stop, problem] = isFloat ? std::from_chars(text.data(), end, real)
                                       : std::from_chars(text.data(), end, expr->integer, radix);
  const std::string shown = "'" + literal.text.take_front(40).str() + "'";
  if (stop != end || problem == std::errc::invalid_argument)
    fail(literal.at, shown + " is not a number", "write numbers as 42, 0xFF, 0.5 or 1e-6, with no suffix");
  if (problem != std::errc())
    fail(literal.at, shown + " does not fit in 64 bits");
  if (isFloat)
    expr->real = real;
  return expr;
}

llvm::StringRef Parser::string() {
  const std::string text = unescaped(advance().text.drop_front().drop_back());
  return llvm::StringRef(text).copy(arena.memory);
}

const Expr *Parser::argument() {
  if (token.kind != Token::Kind::Name || !following.is("="))
    return expression();
  const Token keyword = advance();
  advance();
  return make(Expr::Kind::Keyword, keyword.at, keyword.text, expression());
}

const Expr *Parser::index() {
  const Position at = token.at;
  if (accept("..."))
    return make(Expr::Kind::Ellipsis, at);
  const Expr *start = token.is(":") ? nullptr : expression();
  if (!accept(":"))
    return start;
  const Expr *stop = token.is(",") || token.is("]") || token.is(":") ? nullptr : expression();
  const Expr *step = accept(":") && !token.is(",") && !token.is("]") ? expression() : nullptr;
  return make(Expr::Kind::Slice, at, {}, {start, stop, step});
}

} // namespace ptoc::frontend
