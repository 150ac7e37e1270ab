#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// The product in a matmul nest; null for a vector nest.
const Op *matmulOf(const Op &nest);

/// The type in which a product multiplies: that of its operands, or `f32` if one of them is widened.
DType operandTypeOf(const Op &product);

std::optional<int> sweptAxisOf(const Op &nest);

/// Visits each list of sizes in `op`.
void forEachExtent(Op &op, llvm::function_ref<void(Syms &)> visit);

/// Stands for a new axis of extent 1 in a list of source axes.
inline constexpr int UnitAxis = -1;

/// Rewrites a nest so that its axis `i` is the former axis `sources[i]`. Those left out are lost.
void remapAxes(Op &nest, llvm::ArrayRef<int> sources);

/// Puts an axis of `count` positions before the others. `strides` has one entry for each load and store.
void addOuterAxis(Op &nest, Sym count, llvm::ArrayRef<Sym> strides);
/// Whether the nest, or an operation in it, works along `axis`.
bool isSingledOut(const Op &nest, int axis);

/// Whether `axis` and the next step through memory as one axis in every access of the nest.
bool canMergeAxes(const Op &nest, int axis);
void mergeAxes(Op &nest, int axis);

template <class List, class Item>
List remapped(const List &list, llvm::ArrayRef<int> sources, Item unit) {
  List result;
  for (int source : sources)
    result.push_back(source == UnitAxis ? unit : list[source]);
  return result;
}

} // namespace ptoc
