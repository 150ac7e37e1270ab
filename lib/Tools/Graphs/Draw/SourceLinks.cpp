#include "Tools/Graphs/Draw/SourceLinks.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::draw {
namespace {

using namespace dump;

void add(Lines &lines, const Origin &origin) {
  if (origin.at.line != 0)
    lines.insert(origin.at);
  lines.insert(origin.inlinedAt.begin(), origin.inlinedAt.end());
}

/// A box, and all that is in it.
llvm::ArrayRef<Operation> extentOf(const Function &function, const Operation &box) {
  size_t end = box.magic + 1;
  while (end < function.operations.size() && function.operations[end].parent >= box.magic)
    ++end;
  return llvm::ArrayRef(function.operations).slice(box.magic, end - box.magic);
}

} // namespace

SourceLinks::SourceLinks(const Dump &dump) : dump(dump) {
  for (const KernelGraphs &kernel : dump.kernels)
    if (kernel.stages.contains(GraphType::Tile) && kernel.stages.contains(GraphType::Execute))
      link(kernel.stages.at(GraphType::Tile), kernel.stages.at(GraphType::Execute));
  for (const auto &[block, alike] : positions)
    for (const std::set<Origin> &origins : alike) {
      Lines lines;
      for (const Origin &origin : origins)
        add(lines, origin);
      // The block keeps the origins of one grid, and which one is not known here.
      const Function &function = dump.blocks.at(block);
      for (const Origin &origin : origins)
        if (llvm::any_of(function.operations, [&](const Operation &op) { return op.origin == origin; }))
          shared[{block, origin}].insert(lines.begin(), lines.end());
    }
}

void SourceLinks::link(const Function &tiled, const Function &executed) {
  // Partitioning puts one call in the place of each grid.
  auto grids =
      llvm::make_filter_range(tiled.operations, [](const Operation &op) { return op.opcode == "grid"; });
  auto calls = llvm::make_filter_range(executed.operations,
                                       [](const Operation &op) { return op.invocation.has_value(); });
  if (llvm::range_size(grids) != llvm::range_size(calls))
    return;
  for (const auto &[grid, call] : llvm::zip(grids, calls)) {
    const llvm::ArrayRef<Operation> body = extentOf(tiled, grid);
    for (const Operation &op : body)
      add(ofCalls[&call], op.origin);
    for (Id block : call.invocation->blocks) {
      std::vector<std::set<Origin>> &alike = positions[block];
      alike.resize(std::max(alike.size(), body.size()));
      for (auto [origins, op] : llvm::zip(alike, body))
        origins.insert(op.origin);
    }
  }
}

Lines SourceLinks::linesOf(const Function &function, const Origin &origin) const {
  Lines lines;
  if (const auto found = shared.find({function.magic, origin}); function.isBlock() && found != shared.end())
    lines = found->second;
  add(lines, origin);
  return lines;
}

Lines SourceLinks::linesOf(const Function &function, const Operation &op) const {
  if (const auto found = ofCalls.find(&op); found != ofCalls.end())
    return found->second;
  Lines lines = linesOf(function, op.origin);
  for (Id block : op.invocation ? op.invocation->blocks : Ids())
    for (const Operation &inner : dump.blocks.at(block).operations)
      add(lines, inner.origin);
  return lines;
}

} // namespace ptoc::draw
