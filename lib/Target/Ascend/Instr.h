#pragma once

// How the `instr` operation spells Ascend code. docs/ascend.md lists the forms.

#include "IR/Builder.h"
#include "Target/Ascend/InstrViews.h"

namespace ptoc::ascend {

/// Empty for anything but an instruction of the device.
std::optional<isa::Opcode> opcodeOf(const Op &op);
inline bool isCrossCoreFlag(const Op &op) {
  const std::optional<isa::Opcode> opcode = opcodeOf(op);
  return opcode && isa::infoOf(*opcode).form == isa::Form::CrossCoreFlag;
}
/// Whether `op` is control flow or work on scalars, which every form of a block may hold.
bool isScalarCode(const Op &op);
Op *issue(const Builder &builder, isa::Opcode opcode, Builder::Values operands, Builder::Attrs attrs = {});

/// Gives the variable that holds the result, of type `dtype` if that is given.
Sym scalarStep(const Builder &builder, llvm::StringRef stem, ScalarOp step, Sym a, Sym b,
               std::optional<DType> dtype);

[[noreturn]] void refuse(const Op &op, const std::string &reason);

inline int64_t rowsOf(const Type &tile) { return *tile.shape[0].constant(); }
inline int64_t colsOf(const Type &tile) { return *tile.shape[1].constant(); }
inline int64_t bytesOf(const Type &tile) { return rowsOf(tile) * colsOf(tile) * sizeOf(tile.dtype); }
inline isa::Memory memoryOf(const Type &tile) {
  return static_cast<isa::Memory>(static_cast<int>(tile.memory) - static_cast<int>(Memory::UB));
}

inline llvm::SmallVector<isa::Memory, 4> memoriesOf(const Function &block) {
  using enum isa::Memory;
  return block.core == Core::Cube ? llvm::SmallVector<isa::Memory, 4>{L1, L0A, L0B, L0C}
                                  : llvm::SmallVector<isa::Memory, 4>{UB};
}

/// How a value lies in UB: a column lies as one row, bool as u8, and each row fills whole blocks.
Type storageTypeOf(const Type &type);
inline bool isColumn(const Type &type) { return colsOf(type) == 1 && rowsOf(type) > 1; }
/// Whether a `load_indexed` has one index for each row of its result, as that lies in UB.
bool isIndexedByRows(const Op &load);

/// Every capacity on the cube is a multiple of this, so that a window can be transposed on its way to L0.
inline int64_t cubeGranule(DType dtype) {
  return std::max(isa::FractalLines, isa::BlockBytes / sizeOf(dtype));
}

/// The `tile` that a value is, or is an alias of.
inline Value *storageOf(Value *tile) {
  return tile->definer->operands.empty() ? tile : tile->definer->operands[0];
}
/// Storage with a `slot` holds two tiles, this far apart.
int64_t slotBytesOf(const Value *storage);
inline int64_t storageBytesOf(const Value *storage) {
  return slotBytesOf(storage) * (TileOp(storage->definer).slot() ? 2 : 1);
}
/// The slot of a loop's trip: the last bit of `trip`, hidden from the simplifier.
Sym defineSlot(const Builder &builder, Sym trip);
bool definesSlot(const Op &op);
/// Once tiles are placed.
Sym addressOf(Value *tile);

/// Visits the storage behind each tile of an instruction, and then its buffer if it has one.
void forEachAccess(const Op &op, isa::Opcode opcode, llvm::function_ref<void(Value *, bool writes)> visit);

/// The forms that a block takes on its way down.
enum class Form : uint8_t { Tiles, Legal, Instructions, Placed };
/// Graph text may have been edited. This refuses what the accessors above and the passes cannot read.
void requireForm(const Function &block, Form form);

} // namespace ptoc::ascend
