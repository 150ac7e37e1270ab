#pragma once

#include "Target/Host/Blocking.h"
#include "Target/Host/Frame.h"

namespace ptoc::host {

/// What a module asks of Support/ptoc_matmul.c. Code for anything else is not compiled.
struct ProductKinds {
  bool any = false, integer = false, transposed = false;
};

/// Writes the `matmul_into` operations of one block as calls.
class ProductEmitter {
public:
  /// Call this before any of the block's body is written.
  ProductEmitter(const Function &block, Frame &frame, ProductKinds &kinds);

  void emit(const Op &product);

private:
  /// Scratch for the right operand.
  struct Packing {
    std::string floats;
    int64_t capacity;
    std::string kept = "0";
  };

  int64_t packedFloats(const Value &right, int64_t most) const;
  void reserveKeptOperand(const Value &right);
  bool isTransposed(const Value *tile) const;
  std::string operandWindow(const Value *tile);
  Code describe(const Op &product);
  Sym usesDots(const Op &product, bool leftIsThin) const;

  Frame &frame;
  const MatmulBlocking blocking;
  ProductKinds &kinds;
  std::optional<Packing> keptOperand;
};

} // namespace ptoc::host
