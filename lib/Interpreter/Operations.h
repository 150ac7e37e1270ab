#pragma once

#include "IR/OpTable.h"
#include "Interpreter/Rounding.h"
#include "Interpreter/Tensor.h"

/// The meaning of each operation of the Tensor Graph. `result` is the type that the graph declares, which is
/// never empty here; each function checks that its operands are valid that far.
namespace ptoc::reference {

// Elementwise.cpp
Tensor elementwise(OpKind kind, llvm::ArrayRef<const Tensor *> operands, const Layout &result);
Tensor cast(const Tensor &x, Rounding mode, bool saturate, const Layout &result);
Tensor reinterpret(const Tensor &x, const Layout &result);
/// Of a float type, or of an integer type.
Tensor full(double value, const Layout &result);
Tensor full(int64_t value, const Layout &result);
Tensor iota(size_t axis, int64_t start, const Layout &result);

// Movement.cpp. The results share their operand's elements where they can.
Tensor view(const Tensor &x, llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> steps,
            const Layout &result);
Tensor reshape(const Tensor &x, const Layout &result);
Tensor permute(const Tensor &x, llvm::ArrayRef<int64_t> order, const Layout &result);
Tensor broadcast(const Tensor &x, const Layout &result);
Tensor bitcast(const Tensor &x, const Layout &result);
Tensor concat(llvm::ArrayRef<const Tensor *> pieces, size_t axis, const Layout &result);

struct Indexing {
  const Tensor &index;
  size_t axis;
  std::optional<int64_t> skip;
};
Tensor gather(const Tensor &x, const Indexing &indexing, const Layout &result);
void scatter(const Tensor &x, const Indexing &indexing, llvm::ArrayRef<int64_t> extent, bool adds,
             const Tensor &buffer);

// Reductions.cpp
Tensor reduce(Reduction kind, const Tensor &x, size_t axis, const Layout &result);
Tensor argReduce(Reduction kind, const Tensor &x, size_t axis, const Layout &result);
Tensor cumsum(const Tensor &x, size_t axis, const Layout &result);
Tensor argsort(const Tensor &x, size_t axis, bool descending, const Layout &result);
Tensor matmul(const Tensor &a, const Tensor &b, const Layout &result);
/// `x` in f32, each group along `axis` multiplied by its scale.
Tensor scaled(const Tensor &x, const Tensor &scales, size_t axis);

// PairedScales.cpp
Tensor matmulWithPairedScales(const Tensor &a, const Tensor &b, const Tensor &aScales, const Tensor &bScales,
                              const Layout &result);

} // namespace ptoc::reference
