// Groups straight-line tile operations into sweeps. A sweep is one loop nest over a tile, in which values
// stay in registers. A sum is not known until its sweep ends, so what uses it starts another:
//
//   %0 = load %x                       first sweep:   load, exp, reduce; %1 and %2 go to scratch
//   %1 = exp %0
//   %2 = reduce %1 axis=1      =>
//   %3 = div %1, %2                    second sweep:  div, store
//   store %3, %y
#include "Target/Host/Lower/Sweeps.h"

#include "IR/OpViews.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

/// A read or a write of a buffer or a variable.
struct StorageAccess {
  const Value *storage;
  bool isWrite;
  /// Whether each element of the operation touches only its own place, which the other fields then describe.
  bool isOneToOne;
  Domain domain = {};
  int64_t elementBytes = 0;
  Sym offset = 0;
  std::array<Sym, 2> strides = {};

  bool isParallelTo(const StorageAccess &other) const {
    return isOneToOne && other.isOneToOne && domain == other.domain && elementBytes == other.elementBytes &&
           strides == other.strides;
  }
  /// Such as the two halves of the same rows.
  bool liesBeside(const StorageAccess &other) const {
    const Sym gap = other.offset - offset, cols = domain.extent[1];
    return isParallelTo(other) && strides[1] == 1 && provablyLessOrEqual(cols, gap) &&
           (domain.extent[0] == 1 || provablyLessOrEqual(gap + cols, strides[0]));
  }
  /// Such as the even and the odd elements.
  bool interleavesWith(const StorageAccess &other) const {
    const auto isEven = [](Sym stride) { return provablyDivisible(stride, 2); };
    return isParallelTo(other) && llvm::all_of(strides, isEven) && other.offset - offset == 1;
  }
  bool conflictsWith(const StorageAccess &other) const {
    return storage == other.storage && (isWrite || other.isWrite) && !liesBeside(other) &&
           !other.liesBeside(*this) && !interleavesWith(other) && !other.interleavesWith(*this);
  }
  bool sharesSweepWith(const StorageAccess &other) const {
    return isParallelTo(other) && offset == other.offset;
  }
};

StorageAccess stridedAccess(const Op &op, DType dtype, const Domain &visitor) {
  const Domain own = domainOf(op);
  StorageAccess access{.storage = op.result ? op.operands.front() : op.operands.back(),
                       .isWrite = !op.result,
                       .isOneToOne = own == visitor && !op.has(trait::Indexed) && !isTransposingLoad(op),
                       .domain = own,
                       .elementBytes = sizeOf(dtype),
                       .offset = StridedOp(op).offset()};
  for (const int axis : {0, 1})
    if (own.extent[axis] != 1) {
      access.strides[axis] = StridedOp(op).strides()[axis];
      access.isOneToOne &= access.strides[axis] != 0;
    }
  return access;
}

class Planner {
public:
  Planner(llvm::ArrayRef<const Op *> ops, const Uses &uses) : uses(uses) {
    for (const Op *op : ops) {
      placeEarly(*op);
      if (op->result)
        producers[op->result] = nodes.size() - 1;
    }
    for (Node &node : llvm::reverse(nodes))
      placeLate(node);
  }

  SweepPlan plan() && {
    SweepPlan plan{std::move(sweeps)};
    for (const Node &node : nodes) {
      plan.sweeps[node.sweep].ops.push_back(node.op);
      if (!node.op->result)
        continue;
      const auto isElsewhere = [&](size_t user) { return nodes[user].sweep != node.sweep; };
      if (isUsedAfterwards(node))
        plan.usedAfterwards.push_back(node.op->result);
      else if (!staysInRegisters(*node.op) || scansAcrossRows(node) || llvm::any_of(node.users, isElsewhere))
        plan.usedBetweenSweeps.push_back(node.op->result);
    }
    std::erase_if(plan.sweeps, [](const Sweep &sweep) { return sweep.ops.empty(); });
    return plan;
  }

private:
  struct Node {
    const Op *op;
    Domain domain;
    llvm::SmallVector<StorageAccess, 2> accesses;
    size_t sweep = 0;
    llvm::SmallVector<size_t> users = {};
    /// Later nodes with a conflicting access, and whether they need a later sweep.
    std::vector<std::pair<size_t, bool>> followers = {};
  };

  static bool staysInRegisters(const Op &op) { return op.kind != OpKind::Reduce && !isTransposingLoad(op); }
  static bool scansAcrossRows(const Node &node) {
    return node.op->kind == OpKind::Cumsum && AxisOp(node.op).axis() != node.domain.laneAxis();
  }
  bool isUsedAfterwards(const Node &node) const { return node.users.size() < uses.count(node.op->result); }

  llvm::SmallVector<StorageAccess, 2> accessesOf(const Op &op, const Domain &domain) const {
    llvm::SmallVector<StorageAccess, 2> accesses;
    for (const auto [index, operand] : llvm::enumerate(op.operands))
      if (uses.isReadInPlace(operand))
        accesses.push_back(stridedAccess(*operand->definer, operand->type.dtype, domain));
      else if (operand->definer && operand->definer->kind == OpKind::Variable)
        accesses.push_back(
            {operand, op.kind == OpKind::Assign && index == 1, domainOf(operand->type) == domain});
    if (op.has(trait::Strided))
      accesses.push_back(stridedAccess(op, (op.result ? op.result : op.operands[0])->type.dtype, domain));
    return accesses;
  }

  /// In the first sweep of its domain that comes after all it depends on.
  void placeEarly(const Op &op) {
    Node node{&op, domainOf(op), accessesOf(op, domainOf(op))};
    for (const Value *operand : op.operands)
      if (const auto found = producers.find(operand); found != producers.end()) {
        Node &producer = nodes[found->second];
        producer.users.push_back(nodes.size());
        node.sweep = std::max(node.sweep, producer.sweep + (producer.op->kind == OpKind::Reduce));
      }
    for (const StorageAccess &access : node.accesses)
      for (Node &earlier : nodes)
        for (const StorageAccess &other : earlier.accesses)
          if (access.conflictsWith(other)) {
            const bool separate = !access.sharesSweepWith(other);
            earlier.followers.emplace_back(nodes.size(), separate);
            node.sweep = std::max(node.sweep, earlier.sweep + separate);
          }
    while (node.sweep < sweeps.size() && sweeps[node.sweep].domain != node.domain)
      ++node.sweep;
    if (node.sweep == sweeps.size())
      sweeps.push_back({node.domain});
    nodes.push_back(std::move(node));
  }

  /// A value that is computed where it is first needed may not have to be stored at all.
  void placeLate(Node &node) {
    if (node.users.empty() || !staysInRegisters(*node.op) || isUsedAfterwards(node))
      return;
    size_t latest = sweeps.size();
    for (const size_t user : node.users)
      latest = std::min(latest, nodes[user].sweep);
    for (const auto &[follower, separate] : node.followers)
      latest = std::min(latest, nodes[follower].sweep - separate);
    while (sweeps[latest].domain != node.domain)
      --latest;
    node.sweep = latest;
  }

  const Uses &uses;
  std::vector<Node> nodes;
  std::vector<Sweep> sweeps;
  llvm::DenseMap<const Value *, size_t> producers;
};

} // namespace

Domain domainOf(const Type &tile) {
  const auto extent = [&](int axis) { return tile.shape[axis] == 1 ? Sym(1) : tile.valid[axis]; };
  return {{extent(0), extent(1)}};
}

Domain domainOf(const Op &op) {
  if (op.has(trait::HasExtent))
    return {{ExtentOp(op).extent()[0], ExtentOp(op).extent()[1]}};
  const bool visitsOperand = op.kind == OpKind::Reduce || op.kind == OpKind::Assign;
  return domainOf((visitsOperand ? op.operands.back() : op.result)->type);
}

bool isTransposingLoad(const Op &op) {
  if (op.kind != OpKind::Load || workingType(op.result->type.dtype) == DType::I64)
    return false;
  const Domain domain = domainOf(op);
  return domain.laneAxis() == 1 && domain.rows().range().high >= 4 && contiguousAxis(op) == 0;
}

SweepPlan planSweeps(llvm::ArrayRef<const Op *> ops, const Uses &uses) { return Planner(ops, uses).plan(); }

} // namespace ptoc::host
