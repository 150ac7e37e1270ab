#pragma once

#include "IR/Scanner.h"
#include "IR/Sym.h"

#include "llvm/ADT/StringMap.h"

namespace ptoc {

/// Reads symbolic scalars as `Sym::str` writes them.
class ScalarParser {
public:
  ScalarParser(Scanner &scanner, const llvm::StringMap<Sym> &variables)
      : scanner(scanner), variables(variables) {}

  Sym scalar();
  Syms list();
  int64_t integer();
  std::vector<int64_t> integers();

private:
  Sym term();
  Sym factor();
  Sym literal(bool negative);
  Sym call();
  Sym combine(ScalarOp op, Sym a, Sym b);

  Scanner &scanner;
  const llvm::StringMap<Sym> &variables;
  int depth = 0;
};

} // namespace ptoc
