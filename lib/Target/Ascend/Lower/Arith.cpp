#include "Target/Ascend/Lower/Arith.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {

using isa::Arith;

Arith arithOf(OpKind kind) {
  using enum OpKind;
  constexpr std::pair<OpKind, Arith> Table[] = {
      {Add, Arith::Add},     {Sub, Arith::Sub},     {Mul, Arith::Mul},       {Div, Arith::Div},
      {Maximum, Arith::Max}, {Minimum, Arith::Min}, {And, Arith::And},       {Or, Arith::Or},
      {Xor, Arith::Xor},     {Not, Arith::Not},     {ShiftLeft, Arith::Shl}, {ShiftRight, Arith::Shr},
      {Neg, Arith::Neg},     {Abs, Arith::Abs},     {Exp, Arith::Exp},       {Log, Arith::Log},
      {Sqrt, Arith::Sqrt}};
  const auto *row = llvm::find_if(Table, [&](auto entry) { return entry.first == kind; });
  return row == std::end(Table) ? Arith::None : row->second;
}

bool hasInstruction(OpKind kind, DType dtype) {
  const Arith arith = arithOf(kind);
  const DType stored = dtype == DType::Bool ? DType::U8 : dtype;
  for (const isa::Form form : {isa::Form::Unary, isa::Form::Binary, isa::Form::BinaryTmp})
    if (const std::optional<isa::Opcode> opcode = isa::findOpcode(form, arith))
      return isa::infoOf(*opcode).accepts(stored);
  return false;
}

} // namespace ptoc::ascend
