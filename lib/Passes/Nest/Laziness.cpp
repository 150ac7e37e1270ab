#include "Passes/Nest/Laziness.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

bool stretches(const Op &user, const Value &operand) {
  return (user.has(trait::Elementwise) || user.kind == OpKind::Broadcast) &&
         llvm::any_of(llvm::zip(operand.type.shape, user.result->type.shape),
                      [](auto sizes) { return std::get<0>(sizes) == 1 && std::get<1>(sizes) != 1; });
}

} // namespace

Laziness::Laziness(const Function &kernel, size_t largestTree) : infos(kernel.valueCount()) {
  std::vector<const Op *> loops;
  survey(kernel.body, loops);
  for (auto &[buffer, written] : writeTimes)
    llvm::sort(written);
  walk(kernel.body, [&](const Op &op) {
    if (op.result && !op.result->type.isBuffer())
      decide(op, largestTree);
  });
}

void Laziness::survey(const Region &region, std::vector<const Op *> &loops) {
  for (const Op *op : region) {
    const size_t now = times.size();
    times[op] = now;
    for (const Value *operand : op->operands) {
      Info &info = infos[operand->id];
      ++info.uses;
      info.isUsedInLoop |= loops.size() > info.loopDepth;
      info.isRepeated |= info.isUsedInLoop || stretches(*op, *operand);
    }
    if (op->result)
      infos[op->result->id].loopDepth = loops.size();
    if (op->has(trait::Writes)) {
      std::vector<size_t> &written = writeTimes[op->operands.back()];
      written.push_back(now);
      for (const Op *loop : loops)
        written.push_back(times[loop]);
    }
    if (op->kind == OpKind::For)
      loops.push_back(op);
    for (const Region &nested : op->regions)
      survey(nested, loops);
    if (op->kind == OpKind::For)
      loops.pop_back();
  }
}

void Laziness::decide(const Op &op, size_t largestTree) {
  Info &info = infos[op.result->id];
  info.treeSize = 1;
  info.arithmetic = op.has(trait::Elementwise);
  info.isExpensive = op.has(trait::Expensive) || op.kind == OpKind::Gather;
  info.isView = op.has(trait::Layout) || op.kind == OpKind::Read;
  for (const Value *operand : op.operands) {
    const Info &source = infos[operand->id];
    if (operand->type.isBuffer() && writeTimes.contains(operand))
      info.buffers.push_back(operand);
    if (operand->type.isBuffer() || source.stored) {
      ++info.treeSize;
      continue;
    }
    info.treeSize += source.treeSize;
    info.arithmetic += source.arithmetic;
    info.isExpensive |= source.isExpensive;
    info.isView &= source.isView;
    for (const Value *buffer : source.buffers)
      if (!llvm::is_contained(info.buffers, buffer))
        info.buffers.push_back(buffer);
  }
  // Storing too much costs little, as `fuse` joins a producer to consumers over the same points.
  constexpr size_t MostRepeatedArithmetic = 6;
  info.stored = op.kind == OpKind::Reduce || op.kind == OpKind::Cumsum || op.kind == OpKind::Matmul ||
                info.treeSize > largestTree ||
                (info.uses > 1 && (info.isExpensive || info.arithmetic > MostRepeatedArithmetic)) ||
                (info.isRepeated && info.isExpensive) || (info.isUsedInLoop && info.arithmetic > 1);
}

bool Laziness::isStale(const Value *value, const Op &user) const {
  const size_t defined = times.lookup(value->definer), used = times.lookup(&user);
  return llvm::any_of(infos[value->id].buffers, [&](const Value *buffer) {
    const std::vector<size_t> &written = writeTimes.find(buffer)->second;
    const auto next = llvm::upper_bound(written, defined);
    return next != written.end() && *next < used;
  });
}

} // namespace ptoc
