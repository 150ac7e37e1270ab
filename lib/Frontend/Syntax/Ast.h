#pragma once

#include "Frontend/Syntax/Operator.h"
#include "Frontend/Syntax/Source.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Allocator.h"

namespace ptoc::frontend {

struct Expr {
  enum class Kind : uint8_t {
    Integer, ///< `integer`
    Float,   ///< `real`
    Bool,    ///< `integer`
    None,
    String,    ///< `text`
    Name,      ///< `text`
    List,      ///< The items.
    Unary,     ///< `text` is the operator.
    Binary,    ///< `op`. A long chain leans left, so walk it with a loop.
    Chain,     ///< `a < b < c`: `a`, then a `Link` for each comparison.
    Link,      ///< `op` and its right operand.
    Attribute, ///< `text` of its operand.
    Call,      ///< The callee, then the arguments.
    Keyword,   ///< The argument `text=`.
    Subscript, ///< The base, then the indices.
    Slice,     ///< Two bounds and a step, any of which may be null.
    Ellipsis,
  };

  Kind kind;
  Position at;
  llvm::StringRef text = {};
  llvm::ArrayRef<const Expr *> parts = {};
  union {
    int64_t integer = 0;
    double real;
    const Operator *op;
  };

  bool is(Kind wanted) const { return kind == wanted; }
};

struct Stmt;
using Block = llvm::ArrayRef<const Stmt *>;

struct Stmt {
  enum class Kind : uint8_t { Call, Assign, For, If, Return };

  Kind kind;
  Position at;
  const Expr *value = nullptr;               ///< Also a loop's range and a branch's condition.
  llvm::ArrayRef<const Expr *> targets = {}; ///< What an assignment or a loop binds.
  Block body = {}, otherwise = {};
};

struct ParameterDecl {
  llvm::StringRef name;
  Position at;
  llvm::StringRef direction = {};  ///< "out", "inout" or empty.
  const Expr *type = nullptr;      ///< Of a kernel's parameter: a name, or a subscript of one.
  const Expr *byDefault = nullptr; ///< Of a helper's parameter; or `none`, of an optional tensor.
};

struct Declaration {
  enum class Kind : uint8_t { Const, Def, Kernel, Include };

  Kind kind;
  llvm::StringRef name; ///< The path, for an include.
  const SourceFile *file;
  Position at;
  const Expr *value = nullptr;
  llvm::ArrayRef<ParameterDecl> parameters = {};
  Block body = {};
};

/// Owns the nodes of every file.
struct SyntaxArena {
  llvm::BumpPtrAllocator memory;
  int64_t nodeCount = 0;
};

/// Whether `expr` is written as `-n`, or as `-n` that is then multiplied, divided or subtracted from.
bool isNegation(const Expr &expr);

/// Visits `root` and all below it in source order, without recursion. `visit` says whether to descend.
void forEachExpr(const Expr *root, llvm::function_ref<bool(const Expr &)> visit);
/// Visits `root` and the statements in its blocks.
void forEachStmt(const Stmt &root, llvm::function_ref<void(const Stmt &)> visit);

} // namespace ptoc::frontend
