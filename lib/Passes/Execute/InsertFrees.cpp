// insert-frees: holds each temporary only from its first use to its last.
//
//   %a = alloc                         %a = alloc
//   %b = alloc                         call %x, %a
//   call %x, %a                        %b = alloc
//   call %a, %b                =>      call %a, %b
//   call %b, %y                        free %a
//                                      call %b, %y
//                                      free %b
//
// A loop or a branch counts as one use, so a temporary from outside it outlives it.
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {

void insertFrees(Function &kernel) {
  walkRegions(kernel.body, [&](Region &region) {
    llvm::DenseMap<const Value *, const Op *> lastUsers; // Of this region's temporaries.
    for (Op *op : region) {
      if (op->kind == OpKind::Alloc)
        lastUsers[op->result] = op;
      for (const Value *buffer : BufferUses(*op).all)
        if (lastUsers.contains(buffer))
          lastUsers[buffer] = op;
    }
    llvm::DenseSet<const Value *> allocated;
    for (Op *op : std::exchange(region, {})) {
      if (op->kind == OpKind::Alloc)
        continue;
      const BufferUses uses(*op);
      for (Value *buffer : uses.all)
        if (lastUsers.contains(buffer) && allocated.insert(buffer).second)
          region.push_back(buffer->definer);
      region.push_back(op);
      for (Value *buffer : uses.all)
        if (lastUsers.lookup(buffer) == op)
          Builder(kernel, region).like(*buffer->definer).op(OpKind::Free, {buffer});
    }
  });
}

} // namespace ptoc
