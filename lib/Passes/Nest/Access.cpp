#include "Passes/Nest/Access.h"

#include "Passes/Nest/Nest.h"
#include "Passes/Redundancy.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Whether, in rows of `pitch` elements, `b` lies in the columns between the end of `a` and its next start.
bool liesBetweenRows(const Access &a, const Access &b, Sym pitch) {
  const Sym gap = b.offset - a.offset;
  return provablyLessOrEqual(spanOf(a, pitch), gap) && provablyLessOrEqual(gap + spanOf(b, pitch), pitch);
}

bool liesAfter(const Access &a, const Access &b) {
  return provablyLessOrEqual(a.offset + spanOf(a), b.offset) || llvm::any_of(a.strides, [&](Sym pitch) {
           return pitch != 0 && pitch != 1 && liesBetweenRows(a, b, pitch);
         });
}

} // namespace

Sym spanOf(const Access &access, std::optional<Sym> pitch) {
  Sym span = 1;
  for (auto [stride, extent] : llvm::zip(access.strides, access.extent))
    if (!pitch || !divideExactly(stride, *pitch))
      span = span + stride * (extent - 1);
  return span;
}

std::vector<Access> accessesOf(const Op &nest) {
  const Op *product = matmulOf(nest);
  std::vector<Access> accesses;
  for (Op *op : nest.body()) {
    if (!op->has(trait::Strided))
      continue;
    const bool isWrite = op->has(trait::Writes);
    const Type &type = isWrite ? op->operands[0]->type : op->result->type;
    Access access{op,
                  StridedOp(op).buffer(),
                  type.dtype,
                  StridedOp(op).offset(),
                  Syms(StridedOp(op).strides()),
                  isWrite ? Syms(ExtentOp(op).extent()) : type.valid,
                  isWrite,
                  !op->has(trait::Indexed) &&
                      !(product && llvm::is_contained(product->operands, op->result))};
    if (op->has(trait::Indexed)) {
      access.strides.push_back(IndexedOp(op).step());
      access.extent.push_back(IndexedOp(op).size());
    }
    for (auto [stride, extent] : llvm::zip(access.strides, access.extent))
      if (extent == 1)
        stride = 0;
    accesses.push_back(access);
    if (op->kind == OpKind::LoadPaged) {
      access.buffer = LoadPagedOp(op).table();
      access.strides.assign(access.strides.size(), 0);
      accesses.push_back(std::move(access));
    }
  }
  return accesses;
}

bool coincide(const Access &a, const Access &b) {
  return a.buffer == b.buffer && a.isPointwise && b.isPointwise && a.dtype == b.dtype &&
         a.offset == b.offset && a.strides == b.strides;
}

bool provablyDisjoint(const Access &a, const Access &b) {
  return a.buffer != b.buffer || (sizeOf(a.dtype) == sizeOf(b.dtype) && !a.isRemapped() && !b.isRemapped() &&
                                  (liesAfter(a, b) || liesAfter(b, a)));
}

void buildFootprints(const Builder &builder, llvm::ArrayRef<Access> accesses) {
  Region touches;
  RedundancyTable seen;
  for (Access access : accesses) {
    if (access.op->kind == OpKind::Load && LoadOp(access.op).gaps())
      access.extent.back() = (access.extent.back() - 1) * std::exchange(access.strides.back(), 1) + 1;
    Op *touch = builder.into(touches).op(OpKind::Touch, {access.buffer}, {attr::write(access.isWrite)});
    if (!access.isRemapped())
      touch->attrs.insert(touch->attrs.end(), {attr::bytes(sizeOf(access.dtype)), attr::offset(access.offset),
                                               attr::extent(access.extent), attr::strides(access.strides)});
    if (seen.canonical(touch) == touch)
      builder.op(OpKind::Touch, touch->operands, touch->attrs);
  }
}

} // namespace ptoc
