#pragma once

#include "Runtime/CApi/Handles.h"
#include "Support/Memory.h"

namespace ptoc::capi {

/// The caller's arguments, checked and bound to the version and the layout of a kernel that take them.
class Binding {
public:
  /// Takes only the scalars, and the types and shapes of the tensors.
  /// An optional output counts as given unless it is NULL, if `infersOutputs`.
  Binding(const ptoc_kernel &kernel, const ptoc_argument *arguments, size_t count, bool infersOutputs);

  /// `parameter` names a tensor.
  std::span<const int64_t> inferShape(const char *parameter);

  // One of these comes before the rest.
  void bindForLaunch();
  /// Marks as on the device all that the host cannot or must not read.
  void bindForMeasuring();
  /// Gives memory of its own to every tensor but the inputs that the estimate reads.
  void bindForEstimate();

  const Compiled &kernel() const { return *chosen; }
  const Arguments &arguments() const { return *bound; }
  /// Null if no argument is one.
  const std::vector<Constant> *constants() const { return constantList.empty() ? nullptr : &constantList; }
  /// The NPU that the tensors are on, if any is.
  std::optional<int> card() const;
  /// Refuses memory that this launch cannot use for its temporaries.
  Placement checkWorkspace(const DLTensor &workspace) const;

private:
  void describe(const ptoc_argument &given);
  /// Binds the dense version, and then chooses the layout.
  void place();
  void findSharing();
  void findConstants();
  void giveRanks();

  std::span<const ptoc_argument> list;
  const Compiled &dense;
  const Signature &signature;
  Compiled::Loan denseLoan;
  Compiled::Scratch &scratch;
  const Compiled *chosen;
  std::optional<Compiled::Loan> layoutLoan;
  Arguments *bound;
  std::vector<runtime::Pages> standIns;
  std::vector<Constant> constantList;
};

} // namespace ptoc::capi
