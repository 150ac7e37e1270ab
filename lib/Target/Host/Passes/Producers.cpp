#include "Target/Host/Passes/Producers.h"

#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

/// So that compile time stays linear.
constexpr size_t FarthestProducer = 256;

bool writes(Op &op, const Value *buffer) {
  bool found = false;
  walk({&op}, [&](const Op &inner) { found |= inner.has(trait::Writes) && inner.operands.back() == buffer; });
  return found;
}

} // namespace

std::vector<Producer> producersOf(const Value *buffer, const Region &region, size_t position) {
  std::vector<Producer> producers;
  for (Op *op : llvm::reverse(llvm::ArrayRef(region).take_front(position).take_back(FarthestProducer))) {
    if (op == buffer->definer)
      return producers;
    if (!writes(*op, buffer))
      continue;
    if (op->kind != OpKind::Nest)
      return {};
    for (const Access &access : accessesOf(*op)) {
      if (!access.isWrite || access.buffer != buffer)
        continue;
      const auto isApart = [&](const Producer &other) { return provablyDisjoint(access, other.store); };
      if (!access.isPointwise || !llvm::all_of(producers, isApart))
        return {};
      producers.push_back({op, access});
    }
  }
  return {};
}

bool isWrittenBetween(Value *buffer, const Region &region, const Op *first, const Op *last) {
  return std::any_of(llvm::find(region, first), llvm::find(region, last) + 1,
                     [&](Op *op) { return writes(*op, buffer); });
}

void walkRegionsOfNests(Region &region, llvm::function_ref<void(Region &, bool)> visit, bool insideTask) {
  for (Op *op : region)
    if (op->kind != OpKind::Nest)
      for (Region &nested : op->regions)
        walkRegionsOfNests(nested, visit, insideTask || op->kind == OpKind::Grid);
  visit(region, insideTask);
}

} // namespace ptoc::host
