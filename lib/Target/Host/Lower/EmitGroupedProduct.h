#pragma once

#include "Target/Host/Lower/Frame.h"

#include <map>

namespace ptoc::host {

/// The source of each kind of grouped product that a module has, by the name of its function.
using GroupedKinds = std::map<std::string, std::string>;

/// Writes an `instr op="multiply_groups"` as a call. Throws `IllegalBlock` for any other `instr`.
void emitGroupedProduct(const Op &op, Frame &frame, GroupedKinds &kinds);

} // namespace ptoc::host
