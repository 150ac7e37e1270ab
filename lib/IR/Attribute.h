#pragma once

#include "IR/Sym.h"

#include <optional>
#include <string>
#include <string_view>

namespace ptoc {

/// An attribute of an operation, as graph text has it. An `AttrKey` makes one, and gives it its type back.
struct Attr {
  enum class Kind : uint8_t { Scalar, List, Text };

  Attr(llvm::StringRef name, Kind kind, llvm::ArrayRef<Sym> scalars, llvm::StringRef text = {})
      : name(name), kind(kind), scalars(scalars), text(text) {}

  bool is(const auto &key) const { return name == key.name; }
  bool operator==(const Attr &other) const {
    return name == other.name && kind == other.kind && scalars == other.scalars && text == other.text;
  }

  llvm::StringRef name; ///< A literal, or saved in the `Program`.
  Kind kind;
  llvm::SmallVector<Sym, 1> scalars;
  std::string text;
  mutable int enumerator = -1; ///< What `text` spells, once that has been looked up.
};

/// The name and the type of an attribute. `T` is `Sym`, a list of them, an integer constant, `bool`, text or
/// an enumeration.
template <class T>
struct AttrKey {
  using Type = T;

  llvm::StringLiteral name;
  bool takesFloats = false;
  // For an enumeration.
  std::string_view (*spell)(T) = nullptr;
  std::optional<T> (*parse)(std::string_view) = nullptr;

  Attr operator()(T value) const {
    if constexpr (std::is_enum_v<T>) {
      Attr made(name, Attr::Kind::Text, {}, spell(value));
      made.enumerator = static_cast<int>(value);
      return made;
    } else if constexpr (std::is_same_v<T, llvm::StringRef>) {
      return {name, Attr::Kind::Text, {}, value};
    } else if constexpr (std::is_same_v<T, llvm::ArrayRef<Sym>>) {
      return {name, Attr::Kind::List, value};
    } else {
      return {name, Attr::Kind::Scalar, Sym(value)};
    }
  }

  /// Empty if `given` holds another kind of value.
  std::optional<T> read(const Attr &given) const {
    if constexpr (std::is_enum_v<T>) {
      if (const std::optional<T> parsed = given.enumerator < 0 ? parse(given.text) : std::nullopt)
        given.enumerator = static_cast<int>(*parsed);
      return given.enumerator < 0 ? std::nullopt : std::optional(static_cast<T>(given.enumerator));
    } else if constexpr (std::is_same_v<T, llvm::StringRef>) {
      return given.kind == Attr::Kind::Text ? std::optional<T>(given.text) : std::nullopt;
    } else if constexpr (std::is_same_v<T, llvm::ArrayRef<Sym>>) {
      return given.kind == Attr::Kind::List ? std::optional<T>(given.scalars) : std::nullopt;
    } else if constexpr (std::is_same_v<T, Sym>) {
      return given.kind == Attr::Kind::Scalar ? std::optional(given.scalars[0]) : std::nullopt;
    } else {
      if (given.kind != Attr::Kind::Scalar || !given.scalars[0].constant())
        return std::nullopt;
      const int64_t number = given.scalars[0].constantWord();
      const bool fits = std::is_same_v<T, bool> || static_cast<T>(number) == number;
      return fits ? std::optional(static_cast<T>(number)) : std::nullopt;
    }
  }
};

/// The enumerator that has the place of `word` in `Names`.
template <class Enum, const auto &Names>
std::optional<Enum> parseEnumerator(std::string_view word) {
  for (size_t i = 0; i < std::size(Names); ++i)
    if (Names[i] == word)
      return static_cast<Enum>(i);
  return std::nullopt;
}

/// The key of an enumeration whose enumerators are spelt, in order, by `Names`.
template <class Enum, const auto &Names>
constexpr AttrKey<Enum> enumerationKey(llvm::StringLiteral name) {
  return {name, false, [](Enum value) { return Names[static_cast<size_t>(value)]; },
          parseEnumerator<Enum, Names>};
}

} // namespace ptoc
