#pragma once

#include "Runtime/CApi/Compiled.h"
#include "Runtime/Device/Constant.h"
#include "Runtime/Ranks/Communicator.h"
#include "ptocrt.h"

#include <array>
#include <deque>
#include <mutex>

struct ptoc_kernel {
  explicit ptoc_kernel(const ptoc::capi::Compiled &whole);

  struct Dimensions {
    std::array<int64_t, ptoc::MaxRank> sizes;
    std::array<const char *, ptoc::MaxRank> texts;
  };

  const ptoc::Signature &signature;
  std::string text;
  std::vector<Dimensions> dimensions;
  std::vector<ptoc_parameter> parameters;
  std::vector<const char *> sizeNames; ///< Without those that a communicator gives.
  std::vector<const ptoc::ParameterInfo *> optional;
  /// A bit of the index is set if the version lacks that one of `optional`.
  std::vector<const ptoc::capi::Compiled *> versions;
};

struct ptoc_module {
  explicit ptoc_module(ptoc::Module module);
  void addLayouts(std::vector<ptoc::Module> layouts);

  std::string target;
  std::mutex growing;                          ///< Guards the next two. Launches need no lock.
  std::deque<ptoc::runtime::Runtime> runtimes; ///< The dense kernels, then each layout.
  std::deque<ptoc::capi::Compiled> compiled;   ///< In that order.
  std::deque<ptoc_kernel> kernels;
};

struct ptoc_constant {
  DLTensor tensor; ///< Points to the next two.
  std::vector<int64_t> shape, strides;
  ptoc::PackedCopies copies;
};

struct ptoc_communicator {
  ptoc::ranks::Communicator ranks;
};

namespace ptoc::capi {

/// The one among the arguments, if any.
ranks::Communicator *communicatorAmong(const ptoc_argument *arguments, size_t count);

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
