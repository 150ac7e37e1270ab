#pragma once

#include "Target/Ascend/Isa/Program.h"

/// A mixed task runs on a group: a cube core and its two vector cores, the lanes. Its code is a cube block
/// that uses cross-core flags, and the block after it, a vector block. A call names the first; the second
/// gets the same arguments and trips, and its lane as one more scalar.
namespace ptoc::isa {

bool usesCrossCoreFlags(const Block &block);
/// For each block, whether it is the cube side of a mixed task.
std::vector<bool> findMixedTasks(const Program &program);

/// Throws `IllegalBlock` unless the blocks with cross-core flags pair up as above.
void verifyMixedTasks(const Program &program);

} // namespace ptoc::isa
