#pragma once

// Runs the cube side and the vector side of a mixed task together.

#include "Interpreter/Activation.h"

namespace ptoc::reference {

/// One core of a mixed task, and what it runs.
struct GroupMember {
  Activation activation;
  const Region &body;
};

/// Runs the cube core, which comes first, and the vector cores. Each gets as far ahead as its waits let it.
void runGroup(std::vector<GroupMember> &members);
/// The same for a `sides` operation.
void runSides(const Activation &activation, const Op &sides);

} // namespace ptoc::reference
