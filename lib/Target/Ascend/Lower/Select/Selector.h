#pragma once

#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/NestedBuilder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::ascend {

/// Where a tile's elements are in GM, counted in elements.
struct Window {
  Value *buffer;
  Sym offset, rowStride, colStride;
};

/// Replaces the legal operations of a block by instructions on declared tiles. Below, a "value" belongs to
/// the old operations and a "tile" to the new.
class Selector : NestedBuilder {
public:
  explicit Selector(Function &block) : NestedBuilder(Builder(block, block.body)), block(block) {}
  void rewrite(Region &region);

private:
  using Opcode = isa::Opcode;
  using Attrs = Builder::Attrs;

  // Tiles and control: Selector.cpp.
  void select(const Op &op);
  void selectMeeting(const Op &op);
  void selectPseudo(const Op &op);
  Value *declare(Type type, llvm::StringRef name, isa::Layout layout = isa::Layout::RowMajor);
  Value *declareResult(const Op &op);
  Value *alias(Value *tile, Type type, Sym offset = 0, std::optional<isa::Layout> layout = std::nullopt);
  Value *withValid(Value *tile, Sym rows, Sym cols);
  Value *rowOf(Value *tile, Sym row);
  /// The rows of a tile with no padding, end to end.
  Value *asOneRow(Value *tile);
  /// The first `rows` elements of a one-row tile, as a column vector.
  Value *asColumn(Value *tile, Sym rows);
  /// Adds the scratch operand, if the instruction has one.
  Op *emit(Opcode opcode, llvm::ArrayRef<Value *> operands, Attrs attrs = {});

  // Vector arithmetic: Arithmetic.cpp.
  /// How an operand relates to the tile of a result.
  enum class Spread : uint8_t { Same, Splat, Column, Row, Single };
  static Spread spreadOf(const Value *value, const Type &result);
  /// The value's own tile; a splat is filled here.
  Value *tileOf(Value *value);
  /// A tile that holds the value stretched to `result`.
  Value *stretched(Value *value, const Type &result);
  void stretchInto(Value *tile, Value *value, const Type &result);
  /// A row or a single element, as one row as long as `tile`'s.
  Value *rowFor(Value *tile, Value *value);
  void selectArithmetic(const Op &op);
  void selectIota(const Op &op);
  void selectBinary(isa::Arith arith, const Op &op);
  bool selectWithStretched(isa::Arith arith, Value *d, Value *a, Value *b, const Type &result);
  void selectConversion(const Op &op, Rounding mode);
  void selectComparison(const Op &op);
  void selectWhere(const Op &op);
  void selectReduction(const Op &op);

  // Copies to and from GM, and the cube: Transfers.cpp.
  void selectLoad(const Op &op);
  void selectStore(const Op &op);
  void selectIndexedLoad(const Op &op);
  void selectCopy(const Op &op);
  void selectProduct(const Op &op);
  Value *declareOnCube(const Op &op);
  void loadCubeOperand(const Op &op);
  void extractScales(Value *operand, const Value *scales);
  void loadPagedOperand(const Op &op);
  void loadNzOperand(const Op &op);
  Value *declareCubeOperand(const Op &load, int across, bool isFilledInPieces);
  /// Fills `lines` of a tile in L1, from its line `first`.
  Op *loadLines(const Op &load, int across, Sym first, Sym lines, Sym offset, Sym stride);
  /// For a load that may read the gaps between its columns.
  void loadWithGaps(Value *tile, const Window &window, int64_t stride);
  /// `opcode` is `LoadVec` or `StoreVec`.
  void transfer(Opcode opcode, Value *tile, const Window &window);
  void transferTurned(Opcode opcode, Value *tile, const Window &window);
  void transferRows(Opcode opcode, Value *tile, const Window &window);
  Op *dma(Opcode opcode, Value *tile, Value *buffer, Sym offset, Sym stride);
  Value *declareTurned(const Value *tile, bool isDestination);
  void transpose(Value *to, Value *from);
  void fillWithZeros(Value *tile);

  Function &block;

  llvm::DenseMap<const Value *, Value *> tiles;
  llvm::DenseMap<const Value *, Op *> scaleLoads; ///< Only the product tells for which side they are.
};

} // namespace ptoc::ascend
