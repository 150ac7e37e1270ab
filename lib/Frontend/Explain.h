#pragma once

#include "Support/Error.h"

#include <string>

namespace ptoc {

struct Explanation {
  ErrorCode code;
  std::string_view cause;
  /// A program that gets this diagnostic, and the same one mended. Empty if no program can show it.
  std::string_view wrong = {}, right = {};
};

/// Every code has one.
const Explanation &explanationOf(ErrorCode code);

/// What `ptoc explain CODE` prints.
std::string explain(ErrorCode code);
/// The text of docs/errors.md.
std::string errorsPage();

} // namespace ptoc
