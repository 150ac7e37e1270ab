#pragma once

#include "Target/Host/Lower/Code.h"
#include "Target/ScalarLowering.h"

#include <deque>

namespace ptoc::host {

/// The open scopes of a C function. Each scalar is declared once, in the outermost scope that can compute it.
class Scopes {
public:
  Scopes() { enter(); }
  Scopes(const Scopes &) = delete;
  Scopes &operator=(const Scopes &) = delete;

  void enter();
  Code leave();
  /// The innermost scope.
  Code &code() { return scopes.back(); }

  /// A name or a literal for `scalar`.
  std::string operator()(Sym scalar) { return spell(lowering.lower(scalar)); }
  /// The name of a new variable, which the caller declares.
  std::string define(Sym variable) { return spell(lowering.define(variable)); }
  /// Declares a variable, given its 64-bit word.
  void bind(Sym variable, const std::string &word);
  void alias(Sym variable, Sym value) { lowering.alias(variable, value); }

private:
  std::string spell(Reg reg) const;

  RegisterFile registers;
  ScalarLowering lowering{registers};
  std::deque<Code> scopes;
};

} // namespace ptoc::host
