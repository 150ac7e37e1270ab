#pragma once

// C expressions on vectors, in terms of the functions in Kernels/.

#include "IR/Graph.h"

namespace ptoc::host {

/// The suffix of the support functions for this type, and of its vector type: "f", "i", "l" or "b".
/// In registers and in scratch, elements have their `workingType`.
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
