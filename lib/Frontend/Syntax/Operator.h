#pragma once

#include "IR/OpTable.h"

namespace ptoc::frontend {

/// Loosest first. `None` is for operations that are only written as calls.
enum class Precedence : uint8_t {
  None,
  Or,
  And,
  Not,
  Compare,
  BitOr,
  BitXor,
  BitAnd,
  Shift,
  Sum,
  Product,
  Unary
};

/// An operation on two operands.
struct Operator {
  llvm::StringLiteral symbol, function; ///< Either may be empty.
  Precedence precedence;
  OpKind kind;
  bool swapsOperands = false;

  llvm::StringRef spelling() const { return symbol.empty() ? function : symbol; }
  bool shortCircuits() const { return precedence == Precedence::Or || precedence == Precedence::And; }
};

inline constexpr Operator Operators[] = {
    {"or", "", Precedence::Or, OpKind::Or},
    {"and", "", Precedence::And, OpKind::And},
    {"==", "eq", Precedence::Compare, OpKind::Eq},
    {"!=", "ne", Precedence::Compare, OpKind::Ne},
    {"<", "lt", Precedence::Compare, OpKind::Lt},
    {"<=", "le", Precedence::Compare, OpKind::Le},
    {">", "gt", Precedence::Compare, OpKind::Lt, true},
    {">=", "ge", Precedence::Compare, OpKind::Le, true},
    {"|", "", Precedence::BitOr, OpKind::Or},
    {"^", "", Precedence::BitXor, OpKind::Xor},
    {"&", "", Precedence::BitAnd, OpKind::And},
    {"<<", "", Precedence::Shift, OpKind::ShiftLeft},
    {">>", "", Precedence::Shift, OpKind::ShiftRight},
    {"+", "add", Precedence::Sum, OpKind::Add},
    {"-", "sub", Precedence::Sum, OpKind::Sub},
    {"*", "mul", Precedence::Product, OpKind::Mul},
    {"/", "div", Precedence::Product, OpKind::Div},
    {"//", "floor_div", Precedence::Product, OpKind::FloorDiv},
    {"%", "remainder", Precedence::Product, OpKind::Remainder},
    {"@", "", Precedence::Product, OpKind::Matmul},
    {"", "maximum", Precedence::None, OpKind::Maximum},
    {"", "minimum", Precedence::None, OpKind::Minimum},
    {"", "pow", Precedence::None, OpKind::Pow},
};

} // namespace ptoc::frontend
