#pragma once

#include "Target/Ascend/Emit/Expressions.h"

#include <functional>

namespace ptoc::isa {

/// The C++ variables for the tiles of a block. Each is declared at its first use in a scope, where its
/// registers are sure to be set.
class TileVariables {
public:
  using LineWriter = std::function<void(const std::string &)>;

  TileVariables(const Block &block, const Expressions &expressions, LineWriter line)
      : block(block), expressions(expressions), line(std::move(line)), inScope(block.tiles.size()) {}

  /// Gives the mark for `closeScope`.
  size_t openScope() const { return declared.size(); }
  void closeScope(size_t mark);

  /// These give the variable's name.
  std::string declareOperand(const Instr &instr, int operand);
  std::string declarePadded(const Instr &instr);
  /// A name that the block has not used.
  std::string temporary(const char *stem);

private:
  /// The valid extents that are declared `DYNAMIC` even if they are constant and whole.
  enum class Dynamic : uint8_t { None, Columns, Both };

  std::string declareOnce(TileId id);
  std::string declare(const Tile &tile, std::string name, Dynamic forced = Dynamic::None);

  const Block &block;
  const Expressions &expressions;
  LineWriter line;
  std::vector<bool> inScope;
  std::vector<TileId> declared;
  size_t temporaries = 0;
};

} // namespace ptoc::isa
