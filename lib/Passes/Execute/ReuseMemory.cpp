// reuse-gm: lets temporaries whose lives do not overlap share global memory. Each call here reads its first
// buffer and writes its second:
//
//   %a = alloc; call %x, %a                %a = alloc; call %x, %a
//   %b = alloc; call %a, %b          =>    %b = alloc; call %a, %b
//   %c = alloc; call %b, %c                call %b, %a
//   call %c, %y                            call %a, %y
//
// %c may take the place of %a because its writer waits for the last reader of %a in any case. Sharing never
// makes a call wait for one that could have run beside it.
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

#include <bitset>

namespace ptoc {
namespace {

/// Which of the operations shortly before each one of a region must finish before it starts.
class Ancestry {
public:
  /// Anything farther back is taken to be long finished.
  static constexpr size_t Reach = 256;

  explicit Ancestry(llvm::ArrayRef<BufferUses> uses) : ancestors(uses.size()) {
    llvm::DenseMap<const Value *, size_t> lastWriters;
    for (auto [i, own] : llvm::enumerate(uses)) {
      for (const Value *buffer : own.all)
        if (const auto writer = lastWriters.find(buffer); writer != lastWriters.end())
          ancestors[i] |= std::bitset<Reach>(ancestors[writer->second]).set(0) << (i - writer->second);
      for (const Value *buffer : own.written)
        lastWriters[buffer] = i;
    }
  }

  bool precedes(size_t earlier, size_t later) const {
    return earlier < later && (later - earlier >= Reach || ancestors[later][later - earlier]);
  }

private:
  std::vector<std::bitset<Reach>> ancestors; ///< By distance.
};

/// Makes `slot` large enough for `buffer`, if that wastes little and its size can be known so early.
bool accommodate(Value &slot, const Value &buffer) {
  const Sym own = slot.type.bytes(), wanted = buffer.type.bytes();
  if (provablyLessOrEqual(wanted, own))
    return true;
  if (!own.isConstant() || !wanted.isConstant())
    return false;
  slot.type = buffer.type;
  return true;
}

void reuseIn(Region &region) {
  std::vector<BufferUses> uses;
  llvm::DenseMap<const Value *, std::vector<size_t>> users; // Of this region's temporaries.
  for (Op *op : region) {
    if (op->kind == OpKind::Alloc)
      users[op->result] = {};
    for (const Value *buffer : uses.emplace_back(*op).all)
      if (users.contains(buffer))
        users[buffer].push_back(uses.size() - 1);
  }

  constexpr size_t MostSlotsTried = 64;
  const Ancestry ancestry(uses);
  std::deque<Value *> slots; // Least recently taken first.
  llvm::DenseMap<const Value *, Value *> sharedWith;
  for (auto [i, own] : llvm::enumerate(uses))
    for (Value *buffer : own.all) {
      if (!users.contains(buffer) || users[buffer].front() != i || sharedWith.contains(buffer))
        continue;
      // Only a slot whose users this waits for anyway, so that sharing orders nothing new.
      const auto slot = llvm::find_if(slots, [&, i = i](Value *candidate) {
        return llvm::all_of(users[candidate], [&](size_t user) { return ancestry.precedes(user, i); }) &&
               accommodate(*candidate, *buffer);
      });
      Value *home = buffer;
      if (slot != slots.end()) {
        home = sharedWith[buffer] = *slot;
        users[home] = users[buffer];
        slots.erase(slot);
      }
      slots.push_back(home);
      if (slots.size() > MostSlotsTried)
        slots.pop_front();
    }

  if (sharedWith.empty())
    return;
  llvm::erase_if(region, [&](const Op *op) { return op->result && sharedWith.contains(op->result); });
  walk(region, [&](Op &op) {
    for (Value *&operand : op.operands)
      if (Value *home = sharedWith.lookup(operand))
        operand = home;
  });
}

} // namespace

void reuseGlobalMemory(Function &kernel) { walkRegions(kernel.body, reuseIn); }

} // namespace ptoc
