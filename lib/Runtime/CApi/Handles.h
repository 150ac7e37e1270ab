#pragma once

#include "Runtime/Runtime.h"
#include "ptocrt.h"

#include <array>
#include <deque>

struct ptoc_kernel {
  ptoc_kernel(ptoc::runtime::Runtime &runtime, size_t index);

  struct Dimensions {
    std::array<int64_t, ptoc::MaxRank> sizes;
    std::array<const char *, ptoc::MaxRank> texts;
  };

  ptoc::runtime::Runtime &runtime;
  size_t index;
  const ptoc::Signature &signature;
  std::string text;
  std::vector<Dimensions> dimensions;
  std::vector<ptoc_parameter> parameters;
  mutable ptoc::runtime::Pool<ptoc::Arguments> arguments;
};

struct ptoc_module {
  explicit ptoc_module(ptoc::Module module);

  ptoc::runtime::Runtime runtime;
  std::string target;
  std::deque<ptoc_kernel> kernels;
};

namespace ptoc::capi {

/// The status for the exception that is being handled.
ptoc_status currentStatus() noexcept;

/// Runs the body of a C function, and turns whatever it throws into a status.
template <typename Body>
ptoc_status guarded(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return currentStatus();
  }
}

template <typename T>
T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    throw Error(ErrorCode::BadArgument, std::string(name) + " is NULL");
  return pointer;
}

} // namespace ptoc::capi
