#pragma once

#include "IR/Graph.h"
#include "Target/Host/Image/CpuLevel.h"
#include "Target/Host/Lower/Scopes.h"
#include "Target/Host/Lower/Sweeps.h"

namespace ptoc::host {

/// Where a tile's elements are in memory.
struct Home {
  std::string base; ///< A C expression for an address.
  DType dtype;
  Sym offset;
  std::array<Sym, 2> strides;
  bool isScratch; ///< If so, its rows are padded to whole vectors.
};

/// The state of one block's C function while it is written: its scopes, and the layout of its scratch.
class Frame {
public:
  Frame(const Function &block, const CpuLevel &cpu);

  /// Returns a C expression for the address.
  std::string reserve(int64_t bytes);
  /// Scratch is a stack: `release(mark())` frees all that was reserved in between.
  int64_t mark() const { return top; }
  void release(int64_t mark) { top = mark; }
  int64_t scratchBytes() const { return peak; }

  /// Gives a private buffer, a variable or a computed tile its place in scratch.
  void allocate(const Value *value);
  bool isAllocated(const Value *tile) const { return homes.contains(tile); }

  const std::string &address(const Value *buffer) const { return buffers.at(buffer); }
  /// Of an allocated tile, or of a load that is read in place.
  Home homeOf(const Value *tile) const;
  /// What a load or a store names.
  Home accessedBy(const Op &op) const;
  /// The address of the first element, as a typed pointer.
  std::string pointer(const Home &home);
  /// An initialiser of `struct window`, whose rows `copy` converts.
  std::string window(const Home &home, bool isTransposed, const std::string &copy);

  /// A C condition for whether stores to this parameter should bypass the cache.
  std::string streamCondition(const Value *buffer);
  bool mayStream() const { return streams; }

  const CpuLevel &cpu;
  const Uses uses;
  Scopes scalars;

private:
  Home layOut(const Value *tile);

  llvm::DenseMap<const Value *, std::string> buffers;
  llvm::DenseMap<const Value *, size_t> parameterIndex;
  llvm::DenseMap<const Value *, Home> homes;
  int64_t top = 0, peak = 0;
  bool streams = false;
};

/// Declares the scalar parameters of `block` but the last two, from the C array `scalars`.
void bindScalarParameters(const Function &block, Scopes &scopes);

} // namespace ptoc::host
