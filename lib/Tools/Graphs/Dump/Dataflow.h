#pragma once

#include "IR/Graph.h"
#include "Tools/Graphs/Dump/Records.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace ptoc::dump {

/// Makes the tensors of a function, as its operations are visited in order. Buffers and tiles change in
/// place, which a graph cannot show, so each is a raw tensor with a row of tensors for its contents: a write
/// starts a new one if the last has been read.
class Dataflow {
public:
  /// For each raw tensor, the tensor that it holds.
  using Contents = std::map<Id, Id>;

  Dataflow(const ptoc::Function &source, Function &record);

  /// Storage with no contents yet.
  void declare(const Value *value, const Op &declaration);
  /// Another way to see the storage of `base`.
  void alias(const Value *value, const Value *base, Sym byteOffset);
  /// The result of a computation; a window if `offset` places it in its first operand.
  Id define(const Op &op, const std::optional<Syms> &offset);
  Id read(const Value *value);
  Id write(const Value *value, bool isWhole);
  bool hasContents(const Value *value) const;
  Id rawOf(const Value *value) const { return places.at(value).raw; }

  const Contents &contents() const { return current; }
  /// Links what a trip leaves to what the next one reads, which is at least one of `readInside`.
  void closeLoop(const Contents &before, llvm::function_ref<bool(Id)> readInside);
  /// Goes back to `before`, and gives what the first arm of the branch left.
  Contents beginElse(const Contents &before);
  void closeBranch(const Contents &before, const Contents &afterThen);
  /// Marks the last contents of each output.
  void finish();

private:
  struct Place {
    Id raw = None;
    Syms offset;
    Id tensor = None; ///< Of a value that never changes.
  };

  Id addRaw(const Type &type, std::string symbol, const Location *location);
  Id addTensor(const Value *value);
  Syms shapeOf(const Type &type, const Syms &sizes) const;

  const ptoc::Function &source;
  Function &record;
  llvm::DenseMap<const Value *, Place> places;
  Contents current;
  Contents leftByThen; ///< Unread, so the other arm's write may join it.
  std::vector<bool> wasRead, wasWritten;
  Id slots = 0, parameters = 0;
};

} // namespace ptoc::dump
