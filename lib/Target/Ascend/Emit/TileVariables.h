#pragma once

#include "Target/Ascend/Emit/Expressions.h"

#include <functional>

namespace ptoc::isa {

/// The C++ variables for the tiles of a block. Each is declared at its first use in a scope, where its
/// registers are sure to be set.
class TileVariables {
public:
  using LineWriter = std::function<void(const std::string &)>;

  TileVariables(TargetKind target, const Block &block, const Expressions &expressions, LineWriter line)
      : target(target), block(block), expressions(expressions), line(std::move(line)),
        inScope(block.tiles.size()) {}

  /// Gives the mark for `closeScope`.
  size_t openScope() const { return declared.size(); }
  void closeScope(size_t mark);

  /// These give the variable's name.
  std::string declareOperand(const Instr &instr, int operand);
  /// At most `rows` rows of the operand, from the one that the variable `first` names.
  std::string declareStrip(const Instr &instr, int operand, const std::string &first, int64_t rows);
  /// The scales of an operand in L0, which the variable `owner` names.
  std::string declareScalesOf(const Tile &operand, const std::string &owner);
  /// A name that the block has not used.
  std::string temporary(const char *stem);

private:
  /// The valid extents that are declared `DYNAMIC` even if they are constant and whole.
  enum class Dynamic : uint8_t { None, Columns, Both };

  std::string declareOnce(TileId id);
  std::string declareAs(Tile tile, DType type);
  /// `tile`, of which each element is two of `type` along `axis`.
  std::string declareUnpaired(Tile tile, DType type, int axis, const std::string &form);
  std::string declare(const Tile &tile, std::string name, Dynamic forced = Dynamic::None);
  /// `extents` has the valid ones that are `DYNAMIC`. `form` is the C++ template, if not the usual one.
  std::string declare(const Tile &tile, std::string name,
                      const std::array<std::optional<std::string>, 2> &extents, const std::string &address,
                      const std::string &form = "");
  std::optional<std::string> dynamicExtent(Reg valid, int64_t capacity, bool isForced) const;

  TargetKind target;
  const Block &block;
  const Expressions &expressions;
  LineWriter line;
  std::vector<bool> inScope;
  std::vector<TileId> declared;
  size_t temporaries = 0;
};

} // namespace ptoc::isa
