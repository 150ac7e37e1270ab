#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace ptoc::launch {

/// None unless the whole of `text` is a decimal number that `T` can hold.
template <typename T>
std::optional<T> parseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  T value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

} // namespace ptoc::launch
