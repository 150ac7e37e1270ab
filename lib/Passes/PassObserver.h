#pragma once

#include "Passes/Pass.h"

namespace ptoc {

/// Sees the graph around each pass that runs.
class PassObserver {
public:
  virtual ~PassObserver() = default;

  virtual void beforePass(const Pass &pass, const Program &program) = 0;
  virtual void afterPass(const Pass &pass, const Program &program) = 0;
};

} // namespace ptoc
