#include "Target/Host/Lower/Uses.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Sweeps.h"

#include <algorithm>

namespace ptoc::host {

Uses::Uses(const Function &block) : facts(block.valueCount()) {
  std::vector<size_t> loops;
  visit(block.body, loops);
}

void Uses::visit(const Region &region, std::vector<size_t> &loops) {
  for (const Op *op : region) {
    const size_t position = lastInside.size();
    lastInside.push_back(position);
    for (const Value *operand : op->operands) {
      ValueFacts &used = facts[operand->id];
      const auto loop = std::ranges::upper_bound(loops, used.defined);
      used.lastUser = loop == loops.end() ? position : *loop;
      used.multiplications += op->kind == OpKind::MatmulInto;
      ++used.uses;
    }
    if (op->has(trait::Writes))
      facts[op->operands.back()->id].writes.push_back(position);
    if (op->kind == OpKind::MatmulInto) {
      facts[op->operands.back()->id].isProduct = true;
      ++products;
    }
    if (op->result)
      facts[op->result->id].defined = position;

    if (op->kind == OpKind::For)
      loops.push_back(position);
    for (const Region &inner : op->regions)
      visit(inner, loops);
    if (op->kind == OpKind::For)
      loops.pop_back();
    lastInside[position] = lastInside.size() - 1;
  }
}

bool Uses::isReadInPlace(const Value *value) const {
  const Op *load = value->definer;
  if (!load || load->kind != OpKind::Load)
    return false;
  const ValueFacts &tile = facts[value->id];
  const std::vector<size_t> &writes = facts[load->operands[0]->id].writes;
  const auto next = std::ranges::upper_bound(writes, tile.defined);
  if (next != writes.end() && *next <= lastInside[tile.lastUser])
    return false;
  // Elements that are scattered are collected only once.
  const std::optional<int> axis = contiguousAxis(*load);
  return tile.multiplications == tile.uses ? axis.has_value() : axis == domainOf(value->type).laneAxis();
}

std::optional<int> contiguousAxis(const Op &load) {
  const Domain domain = domainOf(load.result->type);
  for (const int axis : {1, 0})
    if (domain.extent[axis] != 1 && StridedOp(load).strides()[axis] == 1)
      return axis;
  for (const int axis : {1, 0})
    if (domain.extent[axis] == 1)
      return axis;
  return std::nullopt;
}

} // namespace ptoc::host
