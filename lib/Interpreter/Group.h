#pragma once

// The few kinds of `instr` that describe a mixed task and are no work of a device. See docs/mixed-tasks.md.

#include "Interpreter/Activation.h"

namespace ptoc::reference {

inline constexpr int LanesPerGroup = 2;

/// One core of a mixed task, and what it runs.
struct GroupMember {
  Activation activation;
  const Region &body;
};

/// Runs the cube core, which comes first, and the lanes. Each gets as far ahead as its waits let it.
void runGroup(std::vector<GroupMember> &members);

/// Whether `body` is a trip of a mixed task whose sides are still in one region.
bool isMixedTrip(const Region &body);
void runMixedTrip(const Activation &activation, const Region &body);
/// Null unless `block` is the cube side of a mixed task that has been split.
const Function *findVectorSide(const Program &program, const Function &block);

bool isScalarStep(const Op &op);

} // namespace ptoc::reference
