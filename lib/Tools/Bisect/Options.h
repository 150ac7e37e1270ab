#pragma once

#include <string>
#include <vector>

namespace ptoc {

struct BisectOptions {
  int runs = 10;
  unsigned timeoutSeconds = 0; ///< Of one run; 0 for no limit.
  std::string report;
  std::vector<std::string> command;     ///< The user's own test, if any.
  std::vector<std::string> launchWords; ///< The launch options, as a binary takes them.
};

} // namespace ptoc
