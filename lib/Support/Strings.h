#pragma once

#include <functional>
#include <string>
#include <utility>

namespace ptoc {

/// False for the later bytes of a character in UTF-8.
inline bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

template <typename Range, typename Format = std::identity>
std::string commaSeparated(const Range &items, Format format = {}) {
  std::string text;
  const char *separator = "";
  for (const auto &item : items)
    text.append(std::exchange(separator, ", ")).append(std::invoke(format, item));
  return text;
}

} // namespace ptoc
