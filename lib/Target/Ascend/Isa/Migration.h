#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// For a verified block from an image of version 1, whose flags order a scratch operand for the instruction's
/// own pipe only. Makes the scalar unit wait too, wherever the table says that it writes one.
void orderWritesAtIssue(Block &block, const Machine &machine);

} // namespace ptoc::isa
