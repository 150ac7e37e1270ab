#pragma once

#include "Frontend/Syntax/Reporter.h"
#include "IR/Graph.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace ptoc::frontend {

/// A run-time loop or branch that is being translated.
struct Level {
  bool isLoop;
  uint32_t id;
};

/// What one kernel does to each of its buffers, and whether a write can reach each read.
class Buffers {
public:
  struct Record {
    std::optional<Parameter::Kind> role; ///< None for a local buffer.
    std::string name;                    ///< A local buffer may have none.
    const Location *location;
    size_t depth = 0; ///< The levels around its declaration.
    bool everWritten = false;
    bool isReached = false; ///< By an earlier write, on some path to here.
    bool isExcused = false;
    const Location *reboundAt = nullptr; ///< Where a helper gave its name for the buffer to something else.
    Value *storage = nullptr; ///< Of an alias: the buffer whose memory it is, which also keeps its history.
  };

  void declare(const Value *buffer, Record record) { records.insert({buffer, std::move(record)}); }
  Record &operator[](const Value *buffer) { return records.find(buffer)->second; }
  /// The buffer itself, unless it is an alias.
  Value *storageOf(Value *buffer) const;
  /// Empty for anything but a named buffer.
  llvm::StringRef nameOf(const Value *buffer) const;

  /// `locate` is called only if the read may have to be reported.
  void noteRead(const Value *buffer, llvm::ArrayRef<Level> levels,
                llvm::function_ref<const Location *()> locate);
  void noteWrite(const Value *buffer, llvm::ArrayRef<Level> levels);
  /// A statement that failed might have written it.
  void excuse(Value *buffer) { (*this)[storageOf(buffer)].isExcused = true; }

  /// Runs both arms of a branch, hiding the writes of the first from the second.
  void eitherOf(llvm::function_ref<void()> first, llvm::function_ref<void()> second);

  /// Reports reads with no producer and outputs with no write.
  void review(Reporter &reporter) const;

private:
  struct EarlyRead {
    const Value *buffer;
    const Location *location;
    uint32_t loop; ///< The outermost one that the buffer outlives, or 0.
    bool isGuarded;
  };

  Diagnostic blame(const EarlyRead &read, bool isWrittenLater) const;

  llvm::MapVector<const Value *, Record> records;
  std::vector<const Value *> reached; ///< In the order that they became so.
  std::vector<EarlyRead> earlyReads;
  llvm::DenseSet<std::pair<const Value *, uint32_t>> writesInLoops;
};

} // namespace ptoc::frontend
