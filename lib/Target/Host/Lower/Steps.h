#pragma once

#include "Target/Host/Lower/Code.h"

#include <vector>

namespace ptoc::host {

/// The statements that a sweep runs on each vector. A trip of its loop may take several neighbouring vectors,
/// its *ways*, and then runs each step on all of them before the next. So the processor finds independent
/// work while one step waits for another.
class Steps {
public:
  /// Ends each name that differs from way to way. The column is `c@`.
  static constexpr char Way = '@';
  static constexpr int64_t MostWays = 4;

  /// `statement` is run for every `interval`th way.
  void add(std::string statement, int64_t interval = 1);
  /// Defines `result` as an elementary function of `operand`, which `<function>_ways` computes for all ways.
  void addFunction(llvm::StringRef function, const std::string &result, const std::string &operand);

  bool empty() const { return steps.empty(); }
  Code spelled(int64_t ways) const;

private:
  struct Step {
    std::string statement;
    int64_t interval = 1;
    std::string function = {}, result = {}, operand = {};
  };
  std::vector<Step> steps;
};

} // namespace ptoc::host
