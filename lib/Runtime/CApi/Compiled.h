#pragma once

#include "Runtime/CApi/Placement.h"
#include "Runtime/Runtime.h"

namespace ptoc::capi {

/// A kernel of a runtime: one version of what the source declares, in one layout.
struct Compiled {
  /// What one launch needs to itself.
  struct Scratch {
    explicit Scratch(const Signature &signature)
        : arguments(signature), places(signature.parameters.size()) {}

    Arguments arguments;
    std::vector<Placement> places; ///< By parameter.
  };
  using Loan = runtime::Pool<Scratch>::Loan;

  Compiled(runtime::Runtime &runtime, size_t index)
      : runtime(runtime), index(index), signature(runtime.module().kernels[index].signature) {}

  runtime::Runtime &runtime;
  const size_t index;
  const Signature &signature;
  mutable runtime::Pool<Scratch> scratch;
  /// The next layout of this version; the dense one is the first. The list only grows, also during launches.
  std::atomic<const Compiled *> next = nullptr;
  /// Of a layout: its register for each argument of the dense one.
  std::vector<Reg> registers;
};

/// Throws `BadModule` unless `layout` takes the arguments of `dense`.
void linkLayout(Compiled &dense, Compiled &layout);
/// The one that assumes most of the arguments, which may be `dense`. Throws if none takes them.
const Compiled *chooseLayout(const Compiled &dense, std::span<const Placement> places);
/// Binds `arguments` to what `dense` is bound to, but for its data.
void bindLayout(const Compiled &layout, const Compiled::Scratch &dense, Arguments &arguments);

} // namespace ptoc::capi
