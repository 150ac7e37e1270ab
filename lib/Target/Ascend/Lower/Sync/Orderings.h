#pragma once

#include "Target/Ascend/Isa/Machine.h"

#include <compare>
#include <span>
#include <vector>

namespace ptoc::ascend {

/// What one pipe reads or writes of an on-chip memory or of a buffer.
struct PipeAccess {
  isa::Pipe pipe;
  int space; ///< An on-chip memory, or from `isa::MemoryCount` on a buffer in GM.
  int64_t begin, end;
  bool writes;
  int slotDepth; ///< The depth of the loop whose trips alternate between its two halves; 0 if none does.

  int apartDepth = 0; ///< The depth of the loop in which each trip writes other bytes of it; 0 if none does.

  auto operator<=>(const PipeAccess &) const = default;
};

/// An instruction, or a whole loop or branch, whose inside is already in order.
struct Item {
  /// The accesses that must follow earlier work, and those that later work must follow.
  std::vector<PipeAccess> entries, exits;
  bool isLoop = false, isIndependent = false, isInstruction = false;
};

/// Adds a region's items to the item that holds it, without the accesses that others in it stand for.
void summarize(std::span<const Item> items, Item &whole);

/// Work on `to` from item `before` on follows work on `from` up to item `after`. With one pipe it is a
/// barrier.
struct Ordering {
  /// The trip in which item `after` is meant.
  enum class Trip : uint8_t { Same, Previous, PreviousInSlot };

  isa::Pipe from, to;
  int after, before;
  Trip trip;
};

struct LoopContext {
  int depth;
  bool isIndependent;
};

/// What orders every conflict between the items of one region, and between its trips if it is a loop's body.
/// None is implied by the others.
std::vector<Ordering> findOrderings(std::span<const Item> items, const LoopContext *loop);

} // namespace ptoc::ascend
