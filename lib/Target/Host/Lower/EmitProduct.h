#pragma once

#include "Target/Host/Lower/Blocking.h"
#include "Target/Host/Lower/Frame.h"

#include <map>

namespace ptoc::host {

/// How Kernels/ptoc_multiply.h multiplies.
struct ProductKind {
  std::string name;
  int64_t group; ///< The elements of the depth in a lane.
  bool isInteger;

  auto operator<=>(const ProductKind &) const = default;
};
/// The kinds that a module has, and whether each meets a transposed operand. No other code is compiled.
using ProductKinds = std::map<ProductKind, bool>;

/// Writes the `matmul_into` operations of one block as calls.
class ProductEmitter {
public:
  /// Call this before any of the block's body is written.
  ProductEmitter(const Function &block, Frame &frame, ProductKinds &kinds);

  /// Whether the call for `product` can also do the work of the `next` operation, which only stores its
  /// result.
  bool canStore(const Op &product, const Op &next) const;
  void emit(const Op &product, const Op *store);

private:
  /// Scratch for the right operand.
  struct Packing {
    std::string floats;
    int64_t capacity;
    std::string kept = "0";
  };

  int64_t packedFloats(const Value &right, int64_t most) const;
  void reserveKeptOperand(const Op &product, int64_t most);
  bool isTransposed(const Value *tile) const;
  std::string operandWindow(const Op &product, int side, int64_t group);
  Code describe(const Op &product, const Op *store, int64_t group);
  Code call(const Op &product, const Op *store, int64_t group, const std::string &function,
            const std::string &arguments);
  ProductKind kindOf(const Op &product) const;
  Sym usesDots(const Op &product, bool leftIsThin) const;

  Frame &frame;
  const MatmulBlocking blocking;
  ProductKinds &kinds;
  std::map<const Op *, Packing> keptOperands; ///< By product.
};

} // namespace ptoc::host
