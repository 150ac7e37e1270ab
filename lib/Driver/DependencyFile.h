#pragma once

#include <string>
#include <vector>

namespace ptoc {

/// A Makefile rule that makes `output` depend on `inputs`. With `phony`, each input but the first also gets
/// an empty rule, so that make carries on when it has been deleted.
std::string dependencyRules(const std::string &output, const std::vector<std::string> &inputs, bool phony);

} // namespace ptoc
