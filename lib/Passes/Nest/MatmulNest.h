#pragma once

#include "Passes/Nest/NestBuilder.h"

namespace ptoc {

/// The nest that stores the product `op` in `home`. It reads its operands where they are, if a matrix unit
/// can. If the target `widens`, one of them may be read from before its cast to `f32`.
void buildMatmulNest(const Builder &builder, const Op &op, const StridedView &home, ValueHomes &homes,
                     bool widens);

} // namespace ptoc
