#include "Interpreter/Lifetimes.h"

namespace ptoc::reference {
namespace {

struct Lifetime {
  size_t depth = 0;
  const Op *end = nullptr; ///< Null for a parameter.
};

/// `enclosing` holds the operation that is being visited at each depth.
void extendLifetimes(const Region &region, std::vector<const Op *> &enclosing,
                     std::vector<Lifetime> &lifetimes) {
  for (const Op *op : region) {
    enclosing.push_back(op);
    for (const Value *operand : op->operands)
      if (Lifetime &lifetime = lifetimes[operand->id]; lifetime.end)
        lifetime.end = enclosing[lifetime.depth];
    for (const Region &inner : op->regions)
      extendLifetimes(inner, enclosing, lifetimes);
    enclosing.pop_back();
    if (op->result)
      lifetimes[op->result->id] = {enclosing.size(), op};
  }
}

} // namespace

LastUses findLastUses(const Function &kernel) {
  std::vector<const Op *> enclosing;
  std::vector<Lifetime> lifetimes(kernel.valueCount());
  extendLifetimes(kernel.body, enclosing, lifetimes);
  LastUses lastUses;
  for (uint32_t id = 0; id < lifetimes.size(); ++id)
    if (lifetimes[id].end)
      lastUses[lifetimes[id].end].push_back(id);
  return lastUses;
}

} // namespace ptoc::reference
