// interleave: orders straight-line code in groups of independent vector instructions. One that needs the one
// before it waits at a barrier for the pipe to drain, and a group needs only one barrier:
//
//   Exp %1, %a                         Exp %1, %a
//   Log %2, %1     # waits             Abs %3, %b
//   Abs %3, %b                 =>      Log %2, %1     # waits
//   Sqrt %4, %3    # waits             Sqrt %4, %3
//   Add %5, %2, %4 # waits             Add %5, %2, %4 # waits
//
// More tiles are then alive at once, so the groups are made narrower until the tiles fit.
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <list>

namespace ptoc::ascend {
namespace {

constexpr int WidestGroup = 3; ///< Each chain in flight keeps tiles of its own alive.
constexpr int Lookahead = 32;

struct Node {
  Op *op;
  bool isVector;
  llvm::SmallVector<const Node *, 4> after = {};
  int group = -1; ///< Once it is scheduled.

  bool canJoin(int current) const {
    return llvm::all_of(after, [&](const Node *other) {
      return other->group >= 0 && (other->group < current || !isVector || !other->isVector);
    });
  }
};

class Scheduler {
public:
  Scheduler(Region &region, int width) : region(region), width(width) {
    for (Op *op : std::exchange(region, {})) {
      const std::optional<isa::Opcode> opcode = opcodeOf(*op);
      if (opcode && isa::infoOf(*opcode).pipe != isa::Pipe::S) {
        add(*op, *opcode);
        continue;
      }
      // A declaration or a read of a scalar from GM can move up; nothing else is crossed.
      if (!op->result && op->kind != OpKind::LoadScalar)
        flush();
      region.push_back(op);
    }
    flush();
  }

private:
  struct Users {
    const Node *writer = nullptr;
    llvm::SmallVector<const Node *, 2> readers;
  };

  void add(Op &op, isa::Opcode opcode) {
    Node &node = waiting.emplace_back(Node{&op, isa::infoOf(opcode).pipe == isa::Pipe::V});
    forEachAccess(op, opcode, [&](Value *target, bool writes) {
      auto &[writer, readers] = users[target];
      if (writer)
        node.after.push_back(writer);
      if (!writes)
        return readers.push_back(&node);
      llvm::append_range(node.after, std::exchange(readers, {}));
      writer = &node;
    });
    llvm::erase(node.after, &node);
  }

  void take(std::list<Node>::iterator node, int group, std::list<Node> &done) {
    node->group = group;
    region.push_back(node->op);
    done.splice(done.end(), waiting, node);
  }

  void flush() {
    // A load into a slot of its own costs no room for being early, and neighbours can share a flag.
    std::list<Node> done;
    for (auto next = waiting.begin(); next != waiting.end();)
      if (const auto node = next++; node->after.empty() && opcodeOf(*node->op) == isa::Opcode::LoadVec &&
                                    TileOp(storageOf(node->op->operands[0])->definer).slot())
        take(node, 0, done);
    for (int group = 0; !waiting.empty(); ++group) {
      auto next = waiting.begin();
      for (int seen = 0, size = 0; next != waiting.end() && seen < Lookahead && size < width; ++seen) {
        const auto node = next++;
        if (!node->canJoin(group))
          continue;
        size += node->isVector;
        take(node, group, done);
      }
    }
    users.clear();
  }

  Region &region;
  int width;
  std::list<Node> waiting;
  llvm::DenseMap<const Value *, Users> users;
};

} // namespace

void interleave(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  if (machine.isInOrder(isa::Pipe::V) || !llvm::is_contained(memoriesOf(block), isa::Memory::UB))
    return;
  std::vector<std::pair<Region *, Region>> originals;
  walkRegions(block.body, [&](Region &region) { originals.emplace_back(&region, region); });
  for (int width = WidestGroup; width > 0; --width) {
    for (Region *region : llvm::make_first_range(originals))
      Scheduler(*region, width);
    if (bytesNeeded(block, isa::Memory::UB) <= machine.usableBytesOf(isa::Memory::UB))
      return;
    for (auto &[region, original] : originals)
      *region = original;
  }
}

} // namespace ptoc::ascend
