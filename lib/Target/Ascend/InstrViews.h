#pragma once

// The attributes of `instr` on Ascend, and typed views of its two uses: instructions, and tiles.

#include "IR/OpViews.h"
#include "Target/Ascend/Isa/Instructions.h"

namespace ptoc::ascend {

/// What `op=` names. The device's instructions follow the last enumerator, in the order of `isa::Opcode`.
enum class InstrKind : uint16_t {
  // Between `legalize` and `select-instructions`.
  Stretch,
  Bitcast,
  Gather,
  Get,
  Set,
  // From `select-instructions` on: on-chip storage, and another way to see some of it.
  Tile,
  Alias,
  FirstOpcode,
};

constexpr InstrKind kindOf(isa::Opcode opcode) {
  return static_cast<InstrKind>(static_cast<int>(InstrKind::FirstOpcode) + static_cast<int>(opcode));
}
std::string_view spellingOf(InstrKind kind);
std::optional<InstrKind> parseInstrKind(std::string_view word);

} // namespace ptoc::ascend

namespace ptoc::attr {

inline constexpr AttrKey<ascend::InstrKind> instruction{"op", false, ascend::spellingOf,
                                                        ascend::parseInstrKind};
inline constexpr Scalar stride{"stride"}, row{"row"}, col{"col"}, slot{"slot"}, apart{"apart"};
inline constexpr Constant address{"address"};
inline constexpr auto layout = enumerationKey<isa::Layout, isa::LayoutNames>("layout");
inline constexpr auto from = enumerationKey<isa::Pipe, isa::PipeNames>("from");
inline constexpr auto to = enumerationKey<isa::Pipe, isa::PipeNames>("to");
inline constexpr auto round = enumerationKey<isa::RoundMode, isa::RoundModeNames>("round");
inline constexpr auto compare = enumerationKey<isa::CompareMode, isa::CompareModeNames>("compare");

} // namespace ptoc::attr

namespace ptoc::ascend {

inline bool isInstr(const Op &op, InstrKind kind) {
  return op.kind == OpKind::Instr && op.get(attr::instruction) == kind;
}
/// For messages: what `op=` names, or else the operation's own name.
std::string spellingOf(const Op &op);

/// An instruction. Its form says which of these it has.
struct Instruction : OpView {
  explicit Instruction(const Op &op) : OpView(op, op.kind == OpKind::Instr) {}
  explicit Instruction(const Op *op) : Instruction(*op) {}

  llvm::ArrayRef<Sym> args() const { return allowed(attr::args).value_or(std::nullopt); }
  // Of a copy to or from GM, in elements.
  Sym offset() const { return needed(attr::offset); }
  Sym stride() const { return needed(attr::stride); }
  /// The index of the loop around a load, if each trip fills other lines of the tile.
  std::optional<Sym> apart() const { return allowed(attr::apart); }
  // Of a flag or a barrier.
  isa::Pipe from() const { return allowed(attr::from).value_or(isa::Pipe::All); }
  isa::Pipe to() const { return allowed(attr::to).value_or(isa::Pipe::All); }
  // Of a `get` or a `set`.
  Sym row() const { return needed(attr::row); }
  Sym col() const { return needed(attr::col); }
  Sym value() const { return needed(attr::value); }
};

/// The declaration of a `tile` or an `alias`.
struct TileOp : OpView {
  explicit TileOp(const Op &op) : OpView(op, op.kind == OpKind::Instr && op.result) {}
  explicit TileOp(const Op *op) : TileOp(*op) {}

  llvm::StringRef name() const { return allowed(attr::name).value_or("tile"); }
  isa::Layout layout() const { return allowed(attr::layout).value_or(isa::Layout::RowMajor); }
  /// Of an alias: where it starts in its storage, in bytes.
  Sym offset() const { return allowed(attr::offset).value_or(0); }
  /// Of storage that holds two tiles: which of them is meant.
  std::optional<Sym> slot() const { return allowed(attr::slot); }
  /// Of storage, once it is placed.
  std::optional<int64_t> address() const { return allowed(attr::address); }
};

} // namespace ptoc::ascend
