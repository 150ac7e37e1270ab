#include "Target/BuildSourceMap.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <map>
#include <set>

namespace ptoc {
namespace {

bool isSameLine(const Location &a, const Location &b) { return a.line == b.line && a.file == b.file; }

/// The line, then the calls of helpers that lead there.
llvm::SmallVector<const Location *> chainOf(const Location *location) {
  llvm::SmallVector<const Location *> chain;
  for (; location; location = location->caller)
    chain.push_back(location);
  return chain;
}

/// Whether an operation of a block that was made for `home` has the same line when it runs for `call`. It
/// does if both got there through the same code: the kernel's own, or one helper's.
bool holdsFor(const Location *operation, const Location *home, const Location *call) {
  if (!home)
    return true;
  for (; home && call && isSameLine(*home, *call); home = home->caller, call = call->caller) {
    const auto isInThisHelper = [&](const Location *step) {
      return step->caller && isSameLine(*step->caller, *home->caller);
    };
    if (home->caller ? llvm::any_of(chainOf(operation), isInThisHelper) : !call->caller)
      return true;
  }
  return false;
}

bool doesWork(const Op &op) {
  return op.regions.empty() && !llvm::is_contained({OpKind::Let, OpKind::Alloc, OpKind::Variable}, op.kind);
}

class SourceMapBuilder {
public:
  SourceMap build(const Program &program) && {
    for (const Task &task : program.tasks) {
      blocks[task.name].home = task.blocks.front()->location;
      for (const Function *block : task.blocks)
        survey(*block, blocks[task.name]);
    }
    map.remarks.emplace();
    for (const auto &kernel : program.kernels) {
      std::vector<CallSource> &calls = map.calls.emplace_back();
      map.remarks->emplace_back();
      addRemarks(kernel->remarks, kernel->location);
      walk(kernel->body, [&](const Op &op) {
        if (op.kind != OpKind::Call)
          return;
        calls.push_back(describe(op));
        addRemarks(blocks[CallOp(op).callee()].remarks, op.location);
      });
    }
    return std::move(map);
  }

private:
  struct BlockSource {
    const Location *home = nullptr;
    llvm::StringSet<> allLabels;
    std::vector<Remark> remarks;
    // Of the operations that do work.
    llvm::SetVector<const Location *> locations;
    llvm::SetVector<llvm::StringRef> labels;
  };

  static void survey(const Function &block, BlockSource &source) {
    llvm::append_range(source.remarks, block.remarks);
    walk(block.body, [&](const Op &op) {
      source.allLabels.insert(op.label);
      if (!doesWork(op))
        return;
      if (op.location)
        source.locations.insert(op.location);
      source.labels.insert(op.label);
    });
  }

  /// To the last kernel's. Unrolled code makes the same remark many times.
  void addRemarks(llvm::ArrayRef<Remark> remarks, const Location *otherwise) {
    for (const Remark &remark : remarks) {
      const Location *location = remark.location ? remark.location : otherwise;
      if (!location)
        continue;
      LineRemark placed{numberOf(*location), remark.text};
      if (!llvm::is_contained(map.remarks->back(), placed))
        map.remarks->back().push_back(std::move(placed));
    }
  }

  CallSource describe(const Op &call) {
    const BlockSource &block = blocks[CallOp(call).callee()];
    CallSource source{.labels = {call.label.str()}};
    for (const Location *step : chainOf(call.location))
      source.chain.push_back(numberOf(*step));
    std::set<uint32_t> lines;
    for (const Location *location : block.locations)
      if (holdsFor(location, block.home, call.location))
        lines.insert(numberOf(*location));
    source.lines.assign(lines.begin(), lines.end());
    if (!lines.empty() && block.allLabels.contains(call.label))
      for (llvm::StringRef label : block.labels)
        source.labels.push_back(label.str());
    return source;
  }

  uint32_t numberOf(const Location &location) {
    const auto [entry, isNew] = numbers.try_emplace({location.file, location.line}, map.lines.size());
    if (isNew)
      map.lines.push_back(pointOf(&location));
    return entry->second;
  }

  SourceMap map;
  llvm::StringMap<BlockSource> blocks;
  std::map<std::pair<llvm::StringRef, uint32_t>, uint32_t> numbers;
};

} // namespace

SourceMap buildSourceMap(const Program &program) { return SourceMapBuilder().build(program); }

} // namespace ptoc
