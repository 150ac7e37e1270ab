#pragma once

// The format NZ, in which Ascend's cube holds a matrix. The columns are cut into panels of 32 bytes, and each
// panel holds all the rows, which are padded to whole boxes.

#include "Support/DType.h"

namespace ptoc {

/// Of a box.
inline constexpr int64_t NzRows = 16;
inline int64_t nzPanelWidth(DType dtype) { return 32 / sizeOf(dtype); }

} // namespace ptoc
