#include "Passes/Redundancy.h"

#include "llvm/ADT/Hashing.h"

namespace ptoc {

Op *RedundancyTable::canonical(Op *op, uint64_t version) {
  llvm::hash_code hash = llvm::hash_combine(
      op->kind, version, llvm::hash_combine_range(op->operands.begin(), op->operands.end()));
  forEachSym(*op,
             [&](Sym &scalar) { hash = llvm::hash_combine(hash, scalar.identity(), scalar.constantWord()); });
  for (auto [entry, end] = seen.equal_range(hash); entry != end; ++entry) {
    const auto [other, otherVersion] = entry->second;
    if (other->kind == op->kind && otherVersion == version && other->operands == op->operands &&
        other->attrs == op->attrs && (!op->result || other->result->type == op->result->type))
      return other;
  }
  seen.emplace(hash, std::pair(op, version));
  return op;
}

} // namespace ptoc
