#include "IR/ScalarParser.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace ptoc {

Sym ScalarParser::combine(ScalarOp op, Sym a, Sym b) {
  if (a.isFloat() != takesFloats(op) || (!isUnary(op) && b.isFloat() != takesFloats(op)))
    scanner.fail("'" + std::string(nameOf(op)) + "' takes " + (takesFloats(op) ? "floats" : "integers"));
  return apply(op, a, b);
}

Sym ScalarParser::scalar() {
  constexpr int DeepestNesting = 512;
  if (++depth > DeepestNesting)
    scanner.fail("this expression is nested too deeply");
  Sym total = term();
  for (char sign = scanner.peek(); sign == '+' || sign == '-'; sign = scanner.peek()) {
    scanner.accept(sign);
    total = combine(sign == '+' ? ScalarOp::Add : ScalarOp::Sub, total, term());
  }
  --depth;
  return total;
}

Sym ScalarParser::term() {
  Sym total = factor();
  while (scanner.accept('*'))
    total = combine(ScalarOp::Mul, total, factor());
  return total;
}

Sym ScalarParser::factor() {
  const bool negative = scanner.accept('-');
  if (llvm::isDigit(scanner.peek()) || scanner.peekWord() == "inf" || scanner.peekWord() == "nan")
    return literal(negative);
  Sym value;
  if (scanner.accept('$')) {
    const auto found = variables.find(scanner.peekWord());
    if (found == variables.end())
      scanner.fail("'$" + scanner.peekWord().str() + "' is not defined here");
    scanner.word("a variable");
    value = found->second;
  } else if (scanner.accept('(')) {
    value = scalar();
    scanner.expect(')');
  } else {
    value = call();
  }
  return negative ? combine(ScalarOp::Sub, 0, value) : value;
}

Sym ScalarParser::literal(bool negative) {
  const std::string text = (negative ? "-" : "") + scanner.number().str();
  const auto reads = [&](auto &value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
  };
  int64_t whole = 0;
  float real = 0;
  if (reads(whole))
    return whole;
  if (text.find_first_of(".en") == std::string::npos || !reads(real))
    scanner.fail("'" + text + "' is no 64-bit integer or f32");
  return Sym::ofFloat(real);
}

Sym ScalarParser::call() {
  if (scanner.acceptWord("wrap")) {
    scanner.expect('(');
    const Sym sum = combine(ScalarOp::Add, scalar(), 0);
    scanner.expect(')');
    return wrapped(sum);
  }
  const std::optional<ScalarOp> op = parseScalarOp(scanner.peekWord());
  if (!op)
    scanner.fail("expected a scalar");
  scanner.word("a function");
  scanner.expect('(');
  const Sym a = scalar();
  Sym b;
  if (!isUnary(*op)) {
    scanner.expect(',');
    b = scalar();
  }
  scanner.expect(')');
  return combine(*op, a, b);
}

Syms ScalarParser::list() {
  Syms items;
  scanner.expect('[');
  while (!scanner.accept(']')) {
    if (!items.empty())
      scanner.expect(',');
    items.push_back(scalar());
  }
  return items;
}

int64_t ScalarParser::integer() {
  const std::optional<int64_t> value = scalar().constant();
  if (!value)
    scanner.fail("expected an integer constant");
  return *value;
}

std::vector<int64_t> ScalarParser::integers() {
  std::vector<int64_t> values;
  for (Sym item : list()) {
    if (!item.constant())
      scanner.fail("expected integer constants");
    values.push_back(*item.constant());
  }
  return values;
}

} // namespace ptoc
