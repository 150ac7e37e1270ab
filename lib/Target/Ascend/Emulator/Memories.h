#pragma once

#include "Target/Ascend/Emulator/Batch.h"

#include <memory>

namespace ptoc::emu {

/// A pointer that an intrinsic was given, with the bytes that may be reached through it.
struct Pointer {
  std::optional<isa::Memory> memory; ///< None for GM.
  int64_t address;
  ByteRange bounds; ///< Of its tile or its buffer.
  bool isWrite;
  bool isRecorded = true;
};

/// A core's memories, and its way to GM. Every access must lie in an operand of the instruction at hand, and
/// follow the earlier ones that it conflicts with. What does not throws `Fault`.
class Memories {
public:
  Memories(const isa::Machine &machine, CoreKind kind);

  /// Forgets all accesses, and makes the memories dirty.
  void begin(Batch &next);
  /// What the kernels add to an offset in UB, so that their scalar accesses reach it; 0 without a UB.
  int64_t ubOnHost() const;

  void clearOperands();
  void addTile(isa::Memory memory, ByteRange bytes, bool mayBeWritten);
  void setBuffer(int64_t start) { buffer = &batch->bufferAt(start); }

  Pointer inTile(isa::Memory memory, int64_t address, bool isWrite, int64_t alignment) const;
  Pointer inBuffer(int64_t address, bool isWrite, int64_t alignment) const;

  /// The bytes at `offset` from the pointer. The access counts once `commit` is called.
  std::byte *touch(const Pointer &pointer, int64_t offset, int64_t bytes);
  /// The same for a read that may run on past its tile, into bytes that the headers make no use of.
  const std::byte *peek(const Pointer &pointer, int64_t offset, int64_t bytes);
  /// Ends an intrinsic. Its own accesses do not race with one another.
  void commit(const AccessStamp &access, const Pipes &pipes);

private:
  struct Chip {
    std::unique_ptr<std::byte[]> storage;
    std::byte *bytes = nullptr;
    bool isDirtied = false;
    History history;
  };
  struct Tile {
    isa::Memory memory;
    ByteRange bytes;
    bool mayBeWritten;
  };
  struct Touch {
    std::optional<isa::Memory> memory;
    ByteRange bytes;
    bool isWrite;
    int64_t origin; ///< From which a report counts the bytes.
  };

  History &historyOf(const Touch &touch);

  const isa::Machine &machine;
  Batch *batch = nullptr;
  std::array<Chip, isa::MemoryCount> chips;
  std::vector<Tile> tiles;
  const Batch::Buffer *buffer = nullptr;
  std::vector<Touch> touches;
};

} // namespace ptoc::emu
