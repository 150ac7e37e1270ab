#pragma once

#include "IR/Graph.h"

#include <variant>

namespace ptoc::frontend {

struct None {};
/// Bound to a name whose statement failed, so that its uses give no further errors.
struct Poison {};

struct Truth {
  Sym value;
  /// False for a run-time condition, even one that was proved: what a program may do in a branch must not
  /// depend on how much the simplifier can see.
  bool isStatic;

  static Truth of(bool value) { return {value, true}; }
};

struct Object;

/// Immutable. A list shares its storage with those that extend it, so that appending in a loop is linear.
class List {
public:
  List();
  explicit List(std::vector<Object> items);

  /// Good until the next `plus`.
  llvm::ArrayRef<Object> items() const;
  size_t size() const { return length; }
  int depth() const { return nesting; }

  /// Whether `plus(tail)` can leave this list's items where they are.
  bool growsInPlace(const List &tail) const;
  List plus(const List &tail) const;

private:
  std::shared_ptr<std::vector<Object>> storage;
  uint32_t length = 0;
  int nesting = 1;
};

/// What an expression gives at compile time. A `Sym` is an integer or a run-time float, a `double` is a
/// constant float, and a `Value` is a tensor or a buffer.
struct Object {
  using Held = std::variant<None, Poison, Truth, Sym, double, DType, llvm::StringRef, List, Value *>;

  Object() = default;
  template <class T>
    requires(!std::is_same_v<T, Object> && std::is_constructible_v<Held, T>)
  Object(T value) : held(std::move(value)) {}

  template <class T>
  const T *as() const {
    return std::get_if<T>(&held);
  }
  template <class T>
  bool is() const {
    return std::holds_alternative<T>(held);
  }

  Value *tensor() const { return is<Value *>() ? *as<Value *>() : nullptr; }
  Value *buffer() const { return tensor() && tensor()->type.isBuffer() ? tensor() : nullptr; }
  bool isFloat() const { return is<double>() || (is<Sym>() && as<Sym>()->isFloat()); }
  bool isScalar() const { return is<Truth>() || is<Sym>() || is<double>(); }
  /// A truth value counts as 0 or 1.
  std::optional<Sym> integer() const;
  /// Of an integer or a float that is known now.
  std::optional<double> constantNumber() const;
  /// A scalar as an f32.
  Sym runTimeFloat() const;

  /// For messages: "the integer 3", "a tensor f32[4, 8]".
  std::string describe() const;

  Held held;
  uint32_t loop = 0; ///< The loop whose index this is, if any.
};

/// As a user would write it.
std::string spell(Sym scalar);
std::string spell(double number);

} // namespace ptoc::frontend
