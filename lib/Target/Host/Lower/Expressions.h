#pragma once

// C expressions on vectors, in terms of the functions in Support/.

#include "IR/Graph.h"

namespace ptoc::host {

/// The type that elements have in registers and in scratch: `F32`, `I32` or `I64`.
DType laneType(DType dtype);
/// The suffix of the support functions for this type, and of its vector type: "f", "i", "l" or "b".
llvm::StringRef kindOf(DType dtype);

/// A C scalar in every lane, rounded or wrapped to `dtype`.
std::string splatExpression(DType dtype, const std::string &scalar);
/// `value`, rounded or wrapped to `dtype`.
std::string fitted(DType dtype, const std::string &value);
std::string elementwiseExpression(const Op &op, llvm::ArrayRef<std::string> operands);

struct Reducer {
  std::string function; ///< Takes the new element, then the total.
  std::string identity;
};
Reducer reducerOf(const Op &reduce);

} // namespace ptoc::host
