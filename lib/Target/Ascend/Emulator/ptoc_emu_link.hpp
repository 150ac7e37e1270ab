// What a library built for vendor-emu and the emulator in ptoc's runtime know of each other.
// Modules carry libraries that were built with this layout: another one needs another ptoc_emu_link_v.
#pragma once

#include <cstdint>

namespace ptoc_emu {

/// Of an argument or, for a pointer, of what it points to.
enum class Type : uint8_t { Other, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32 };

/// The emulator fills this in whenever it lets another core run.
struct Link {
  void *core;
  /// Where the core's UB lies on the host. A cube core has none, and 0 for both.
  uint64_t ub, ubBytes;
  /// Runs an intrinsic. `name` is a literal. A word is an address, an integer, or the bits of a float.
  uint64_t (*call)(void *core, const char *name, const uint64_t *words, const Type *types, int count);
};

/// The library's ptoc_emu_link_v1, and its ptoc_dispatch_cube and ptoc_dispatch_vector.
using FindLink = Link *();
using Dispatcher = void(int64_t *table, uint64_t syncAddress);

/// The conversions of the fixpipe that are emulated, as they stand in its register.
enum Quantisation { Unchanged = 0, ToF16 = 1, ToBf16 = 16 };

} // namespace ptoc_emu
