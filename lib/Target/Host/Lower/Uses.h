#pragma once

#include "IR/Graph.h"

namespace ptoc::host {

/// Who reads and writes each value of a block.
class Uses {
public:
  explicit Uses(const Function &block);

  size_t count(const Value *value) const { return facts[value->id].uses; }
  bool isRead(const Value *buffer) const { return count(buffer) > facts[buffer->id].writes.size(); }
  bool isWritten(const Value *buffer) const { return !facts[buffer->id].writes.empty(); }
  bool isProduct(const Value *variable) const { return facts[variable->id].isProduct; }
  bool isMultiplied(const Value *tile) const { return facts[tile->id].multiplications > 0; }
  size_t productCount() const { return products; }

  /// Whether `value` is a load that needs no copy: its users read the buffer, which cannot have changed.
  bool isReadInPlace(const Value *value) const;

private:
  /// Positions count operations in program order.
  struct ValueFacts {
    size_t uses = 0;
    size_t defined = 0;
    /// The outermost loop around the last use but not the definition, or else that use.
    size_t lastUser = 0;
    std::vector<size_t> writes;
    bool isProduct = false;
    size_t multiplications = 0;
  };

  void visit(const Region &region, std::vector<size_t> &loops);

  std::vector<ValueFacts> facts;
  std::vector<size_t> lastInside; ///< By position: the last position within that operation.
  size_t products = 0;
};

/// The axis along which a load is contiguous, if any; the last is preferred.
std::optional<int> contiguousAxis(const Op &load);

} // namespace ptoc::host
