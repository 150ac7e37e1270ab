// The operations that have syntax of their own, or that others are built from.
#pragma once

#include "Frontend/Semantics/Emitter.h"
#include "Frontend/Syntax/Operator.h"

namespace ptoc::frontend {

/// Any operator but `and` and `or`, on any operands.
Object applyBinary(Emitter &emitter, const Operator &op, const Object &left, const Object &right);
/// `-`, `+`, `~` or `not`.
Object applyUnary(Emitter &emitter, llvm::StringRef op, const Object &operand);
/// What `condition` means to `if`, `and`, `or`, `not` and `assert`.
Truth truthOf(Emitter &emitter, const Object &condition);
/// Builds `operand` so that it acts only when `guard` holds. When it does not, the result is 0 or 1.
Sym onlyIf(Emitter &emitter, Sym guard, llvm::function_ref<Sym()> operand);

/// Both operands are scalars.
Object scalarBinary(Emitter &emitter, OpKind kind, const Object &left, const Object &right);
Object scalarUnary(Emitter &emitter, OpKind kind, const Object &x);

/// Broadcasts the operands, of which at least one is a tensor; the others are scalars.
Value *elementwise(Emitter &emitter, OpKind kind, llvm::ArrayRef<Object> operands);
/// The case of `elementwise` with one tensor and one scalar, in either order, once its types are accepted.
Value *withScalar(Emitter &emitter, OpKind kind, const Object &left, const Object &right);
Value *select(Emitter &emitter, const Object &condition, const Object &a, const Object &b);
Value *matmul(Emitter &emitter, Value *a, Value *b, std::optional<DType> resultType = {});

/// One entry between the brackets of `x[...]`.
struct Subscript {
  enum class Kind : uint8_t { Index, Slice, Ellipsis };

  struct Bound {
    Object value = {};       ///< `none` if it is left out.
    bool isNegation = false; ///< It is written as `-n`.
  };

  Kind kind;
  Bound start = {}, stop = {}; ///< An index has only `start`.
  Object step = {};
};

/// `base[subscripts]`, of a tensor or a list.
Object readSubscript(Emitter &emitter, const Object &base, llvm::ArrayRef<Subscript> subscripts);
/// `buffer[subscripts] = source`.
void writeSubscript(Emitter &emitter, Value *buffer, llvm::ArrayRef<Subscript> subscripts,
                    const Object &source);

} // namespace ptoc::frontend
