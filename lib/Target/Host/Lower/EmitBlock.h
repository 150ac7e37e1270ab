#pragma once

#include "Target/Host/Lower/EmitGroupedProduct.h"
#include "Target/Host/Lower/EmitProduct.h"

namespace ptoc::host {

/// The products that a module's blocks call. Each kind is compiled once.
struct Kinds {
  ProductKinds products;
  GroupedKinds grouped;
};

struct BlockSource {
  std::string text;
  int64_t scratchBytes;
};

/// The C file for the block at `index` of its program. Adds its products to `kinds`.
/// Throws `IllegalBlock` if it holds anything but control flow and operations on tiles.
BlockSource emitBlock(const Function &block, size_t index, const CpuLevel &cpu, Kinds &kinds);

} // namespace ptoc::host
