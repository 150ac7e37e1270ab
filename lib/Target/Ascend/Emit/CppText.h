#pragma once

#include "Support/DType.h"

#include <set>
#include <span>
#include <string>
#include <vector>

/// Ways to put the user's text, and lists, into C++.
namespace ptoc::isa {

/// A line comment, without its line break, that `text` can neither end nor extend.
std::string commentOf(std::string_view text);
/// Letters, digits and single underscores, starting with a letter; `fallback` if nothing of `name` is left.
std::string identifierOf(std::string_view name, std::string_view fallback);
/// `base`, or that with a number; the result joins `taken`.
std::string uniqueName(const std::string &base, std::set<std::string> &taken);
std::string callOf(std::string_view function, const std::vector<std::string> &arguments);
std::string cppTypeOf(DType type);

template <class Enum>
std::string enumerator(std::string_view prefix, std::span<const std::string_view> names, Enum value) {
  return std::string(prefix) + std::string(names[static_cast<size_t>(value)]);
}

} // namespace ptoc::isa
