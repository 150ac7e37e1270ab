#pragma once

#include "IR/Graph.h"
#include "Interpreter/Tensor.h"

#include <set>

namespace ptoc::reference {

/// Warns of valid elements that the language's rules drop without an error, once for each place in the
/// source.
class StrictValid {
public:
  explicit StrictValid(Diagnostics &diagnostics) : diagnostics(diagnostics) {}

  /// Looks for axes that `op` pairs up although their valid extents differ.
  void inspect(const Op &op, llvm::ArrayRef<const Tensor *> operands);
  /// Looks for a write that stops at the end of its buffer with valid elements left over.
  void inspectWrite(const Op &op, const Tensor &x, const Tensor &buffer, llvm::ArrayRef<int64_t> offset,
                    llvm::ArrayRef<int64_t> extent);

private:
  void compare(const Op &op, const Tensor &a, size_t axisOfA, const Tensor &b, size_t axisOfB);
  bool isFirstAt(const Op &op, bool isWrite);

  Diagnostics &diagnostics;
  /// Each is a line and column with those of its inlined calls, so unrolled copies count as one.
  std::set<std::pair<bool, std::vector<std::tuple<llvm::StringRef, uint32_t, uint32_t>>>> reported;
};

} // namespace ptoc::reference
