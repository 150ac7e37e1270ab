#include "Frontend/Syntax/Ast.h"

#include "llvm/ADT/SmallVector.h"

namespace ptoc::frontend {

bool isNegation(const Expr &expr) {
  const Expr *first = &expr;
  while (first->is(Expr::Kind::Binary) &&
         (first->op->kind == OpKind::Mul || first->op->kind == OpKind::FloorDiv ||
          first->op->kind == OpKind::Sub))
    first = first->parts[0];
  return (first->is(Expr::Kind::Unary) && first->text == "-") ||
         (first->is(Expr::Kind::Integer) && first->integer < 0);
}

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
