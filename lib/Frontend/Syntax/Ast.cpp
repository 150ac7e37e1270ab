#include "Frontend/Syntax/Ast.h"

#include "llvm/ADT/SmallVector.h"

namespace ptoc::frontend {

void forEachExpr(const Expr *root, llvm::function_ref<bool(const Expr &)> visit) {
  llvm::SmallVector<const Expr *> pending{root};
  while (!pending.empty())
    if (const Expr *expr = pending.pop_back_val(); expr && visit(*expr))
      pending.append(expr->parts.rbegin(), expr->parts.rend());
}

void forEachStmt(const Stmt &root, llvm::function_ref<void(const Stmt &)> visit) {
  visit(root);
  for (const Block block : {root.body, root.otherwise})
    for (const Stmt *stmt : block)
      forEachStmt(*stmt, visit);
}

} // namespace ptoc::frontend
