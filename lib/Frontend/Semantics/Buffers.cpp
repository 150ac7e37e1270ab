#include "Frontend/Semantics/Buffers.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

/// The levels from the outermost loop around which `buffer` keeps its contents.
llvm::ArrayRef<Level> carryingLevels(const Buffers::Record &buffer, llvm::ArrayRef<Level> levels) {
  return levels.drop_front(buffer.depth).drop_until([](Level level) { return level.isLoop; });
}

} // namespace

llvm::StringRef Buffers::nameOf(const Value *buffer) const {
  const auto found = records.find(buffer);
  return found == records.end() ? llvm::StringRef() : found->second.name;
}

Value *Buffers::storageOf(Value *buffer) const {
  const auto found = records.find(buffer);
  return found != records.end() && found->second.storage ? found->second.storage : buffer;
}

void Buffers::noteRead(const Value *buffer, llvm::ArrayRef<Level> levels,
                       llvm::function_ref<const Location *()> locate) {
  const Record &record = (*this)[buffer];
  if (record.role || record.isReached)
    return;
  levels = carryingLevels(record, levels);
  const bool isGuarded = llvm::any_of(levels, [](Level level) { return !level.isLoop; });
  earlyReads.push_back({buffer, locate(), levels.empty() ? 0 : levels.front().id, isGuarded});
}

void Buffers::noteWrite(const Value *buffer, llvm::ArrayRef<Level> levels) {
  Record &record = (*this)[buffer];
  record.everWritten = true;
  if (!std::exchange(record.isReached, true))
    reached.push_back(buffer);
  if (levels = carryingLevels(record, levels); !levels.empty())
    writesInLoops.insert({buffer, levels.front().id});
}

void Buffers::eitherOf(llvm::function_ref<void()> first, llvm::function_ref<void()> second) {
  const size_t before = reached.size();
  first();
  const std::vector<const Value *> hidden(reached.begin() + before, reached.end());
  reached.resize(before);
  for (const Value *buffer : hidden)
    (*this)[buffer].isReached = false;
  second();
  for (const Value *buffer : hidden)
    if (!std::exchange((*this)[buffer].isReached, true))
      reached.push_back(buffer);
}

Diagnostic Buffers::blame(const EarlyRead &read, bool isWrittenLater) const {
  const Record &record = records.find(read.buffer)->second;
  const std::string subject = record.name.empty() ? "this buffer" : "'" + record.name + "'";
  const std::string start = "`" + (record.name.empty() ? "buf" : record.name) + "[:] = 0`";
  Diagnostic diagnostic =
      diagnose(read.location, ErrorCode::NoProducer,
               subject + (isWrittenLater ? " is read on the loop's first trip, before anything has written it"
                                         : " is read, but no write can reach this read"));
  diagnostic.notes.push_back({pointOf(record.location), "it is declared here"});
  diagnostic.fix = isWrittenLater ? "start it before the loop with " + start + ", or branch on is_loop_begin"
                                  : "write it first, as in " + start;
  return diagnostic;
}

void Buffers::review(Reporter &reporter) const {
  llvm::DenseSet<const Value *> blamed;
  for (const EarlyRead &read : earlyReads) {
    const bool isWrittenLater = writesInLoops.contains({read.buffer, read.loop});
    if (records.find(read.buffer)->second.isExcused || (isWrittenLater && read.isGuarded))
      continue;
    if (blamed.insert(read.buffer).second)
      reporter.report(blame(read, isWrittenLater));
  }
  for (const auto &[buffer, record] : records) {
    if (record.role != Parameter::Kind::Out || record.everWritten || record.isExcused)
      continue;
    Diagnostic diagnostic = diagnose(record.location, ErrorCode::OutputNotWritten,
                                     "the output '" + record.name + "' is never written");
    if (record.reboundAt)
      diagnostic.notes.push_back(
          {pointOf(record.reboundAt), "this rebinds a name for it, and writes nothing"});
    diagnostic.fix =
        "write it with `" + record.name + "[:] = ...` or assemble(x, offsets, " + record.name + ")";
    reporter.report(std::move(diagnostic));
  }
}

} // namespace ptoc::frontend
