#pragma once

#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/NestedBuilder.h"

namespace ptoc::ascend {

/// The most keys that one core sorts at a time. With their records and two slots, they nearly fill UB.
inline constexpr int64_t KeysPerTile = 2048;

/// A `sort`, in terms of its kernel. Offsets count elements.
struct Sorting {
  Value *buffer;
  Sym offset, pitch, lines, length, count;
  bool descending;

  Sym offsetOf(Sym line) const { return offset + line * pitch; }
};

/// How lines lie in a tile: `rows` of them, each padded to `width`. The whole tile is sorted at once into
/// lists of `run` keys, and each line then merges its own lists one by one.
struct Packing {
  int64_t run, width, rows = 1;

  /// The quickest for one line, when `count` of its keys are wanted.
  static Packing of(int64_t length, int64_t count);
};

/// Builds the instructions that the grids of a sort are made of.
class SortBuilder : public NestedBuilder {
public:
  SortBuilder(const Builder &builder, const Sorting &sorting) : NestedBuilder(builder), sorting(sorting) {}

  /// All of a sort whose lines fit `packing`: ShortLines.cpp.
  void sortShortLines(Packing packing, int cores);
  /// All of any other: LongLines.cpp.
  void sortLongLines();

private:
  using Opcode = isa::Opcode;
  using KeyVisitor = llvm::function_ref<void(Sym bits, Sym position)>;
  static constexpr int64_t InfinityBits = 0x7F800000;

  // Tiles, instructions and grids: SortBuilder.cpp.
  void grid(Sym count, llvm::ArrayRef<Value *> buffers, llvm::function_ref<void(Sym trip)> body);
  /// Keeps the expressions that use `value` short.
  Sym named(llvm::StringRef name, Sym value) const;
  /// Wholly valid. Its rows are rounded up to whole blocks.
  Value *declare(llvm::StringRef name, DType dtype, int64_t rows, int64_t cols) const;
  /// Of declared storage, from its element `offset`.
  Value *alias(Value *storage, Type type, Sym offset = 0) const;
  Value *withValid(Value *storage, Sym rows, Sym cols) const;
  /// The first `valid` elements of `storage`, as one row of `dtype`.
  Value *flat(Value *storage, DType dtype, Sym valid) const;
  /// Adds the scratch operand, if the instruction has one.
  Op *emit(Opcode opcode, llvm::ArrayRef<Value *> operands, llvm::ArrayRef<Sym> scalars = {}) const;
  Sym get(Value *tile, Sym index) const;
  void set(Value *tile, Sym index, Sym value) const;
  void transfer(Opcode opcode, Value *tile, Value *buffer, Sym offset,
                std::optional<Sym> stride = std::nullopt) const;
  /// A new tile with `valid` elements from GM.
  Value *loadRow(DType dtype, int64_t capacity, Sym valid, Value *buffer, Sym offset) const;

  // Sorting within UB: SortTile.cpp.
  /// Gives one row of records, in which each line takes `width` and starts with its best `count`. The
  /// indices of each line start at `first`.
  Value *sortTile(Value *loaded, Packing packing, Sym first, Sym count);
  Value *keysFor(Value *loaded, Sym padded) const;
  Value *indicesFor(Packing packing, Sym first) const;
  void mergeLists(Value *records, Packing packing, Sym lines, Sym length, Sym count);
  /// The storage of the indices of the first `count` records.
  Value *indicesOf(Value *records, Sym count) const;

  // NaN and infinity share a key, so a line that has both needs mending: Nans.cpp.
  static Sym isNan(Sym bits);
  /// A tile whose first element is NaN if any of `loaded` is.
  Value *peakOf(Value *loaded) const;
  Sym startsWithNan(Value *peak) const;
  /// Puts the positions of one line's NaNs and infinities right. That of rank `r` lies in `buffer` at
  /// `offset + r * step`.
  void mendLine(llvm::function_ref<void(KeyVisitor)> forEachKey, Value *buffer, Sym offset, Sym step);

  // The waves of a long sort: LongLines.cpp. Each reads or writes lines of records at an offset in `records`.
  Sym recordOffset(Sym base, Sym line, Sym record) const;
  Value *loadChunk(Sym line, Sym chunk) const;
  void sortChunks(Value *records);
  void mergeLevel(Value *records, Sym from, Sym to, Sym span);
  struct List {
    Sym offset, length;
  };
  Sym takenFromFirst(Value *records, List first, List second, Sym merged);
  void mergePiece(Value *records, List first, List second, Sym wanted, Sym to);
  void mendLongLines(Value *records, Sym base);
  void storeIndices(Value *records, Sym base);

  Sorting sorting;
};

} // namespace ptoc::ascend
