#pragma once

#include <charconv>
#include <cmath>
#include <string>

namespace ptoc {

/// The shortest text that reads back as `value`, and not as an integer: "2.0", "1e+30", "-inf", "nan".
std::string floatText(std::floating_point auto value) {
  if (std::isnan(value))
    return "nan";
  char digits[32];
  const std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

} // namespace ptoc
