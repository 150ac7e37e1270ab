#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// The C++ for each register of a block: a literal, a variable, or the expression that its one user takes in.
class Expressions {
public:
  /// From the loosest binding to the tightest. The looser operators always get parentheses, for the reader.
  enum class Level : uint8_t { Loose, Sum, Product, Primary };

  explicit Expressions(const Block &block);

  /// The statement that sets the result; empty if that is folded into its user, or has none.
  std::string define(const ScalarInstr &instr);
  /// The type and the name of a register that is a variable.
  std::string declarator(Reg reg) const;
  /// In parentheses if it binds more loosely than `context`.
  std::string of(Reg reg, Level context = Level::Loose) const;

private:
  struct Expression {
    std::string text;
    Level level = Level::Primary;
  };

  void countUses(const Body &body);
  void countUses(const Instr &instr);
  Expression compose(const ScalarInstr &instr) const;

  const Block &block;
  std::vector<Expression> expressions;
  std::vector<uint32_t> uses;
  std::vector<bool> countedTiles;
};

} // namespace ptoc::isa
