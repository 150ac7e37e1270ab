#include "Target/Ascend/Isa/Instructions.h"

#include <algorithm>

namespace ptoc::isa {
namespace {

using enum DType;
using enum Path;

constexpr uint32_t Floats = setOf(F32, F16), Words = setOf(I16, I32), Numbers = Floats | Words;
constexpr uint32_t Integers = Words | setOf(I8, U8), Comparable = Floats | setOf(I32);
constexpr uint32_t Selectable = Numbers | setOf(BF16), UpTo4Bytes = Selectable | Integers;
constexpr uint32_t AnyType = UpTo4Bytes | setOf(I64);
constexpr uint32_t Factors = setOf(F32, F16, BF16, I8, F8E4M3, F8E5M2);
constexpr uint32_t Scalable = setOf(F8E4M3, F8E5M2, PackedFloats);
constexpr uint32_t CubeTypes = Factors | Scalable, AccTypes = setOf(F32, I32);
constexpr uint32_t FourBytes = setOf(F32, I32);

constexpr CostInfo cycles(int head, int slope, int tail, int perRow = 0, int perElement = 0) {
  return {head, slope, tail, perRow, perElement};
}
constexpr CostInfo copy(Path path) { return {.path = path}; }

constexpr InstrInfo Instructions[] = {
#define PTOC_INSTR(Enumerator, spelling, form, arith, pipe, types, traits, cost)                             \
  {#Enumerator, #spelling, Form::form, Arith::arith, Pipe::pipe, types, traits, cost},
#include "Target/Ascend/Isa/Instructions.def"
};

constexpr FormInfo operands(std::initializer_list<OperandInfo> tiles, int main = 0) {
  FormInfo form{.tileCount = static_cast<int>(tiles.size()), .main = main};
  std::ranges::copy(tiles, form.tiles.begin());
  return form;
}
constexpr FormInfo plusIntegers(FormInfo form, int count) {
  form.scalarCount += count;
  return form;
}
constexpr FormInfo plusValue(FormInfo form) {
  form.valueScalar = form.scalarCount++;
  return form;
}
constexpr FormInfo transfer(Role role, uint32_t layouts, Memory memory) {
  FormInfo form = operands({{.role = role, .layouts = layouts, .memory = memory}});
  (role == Role::Write ? form.readsGm : form.writesGm) = true;
  return form;
}
constexpr OperandInfo fractal(Role role, Memory memory, Typing typing = Typing::Same) {
  return {role, Extents::Other, typing, setOf(Layout::Fractal), memory};
}
constexpr OperandInfo writtenAtIssue(OperandInfo operand) {
  operand.isWrittenAtIssue = true;
  return operand;
}

constexpr FormInfo describe(Form form) {
  using enum Role;
  constexpr uint32_t Plain = setOf(Layout::RowMajor, Layout::ColMajor), Boxed = setOf(Layout::NZ, Layout::ZN);
  constexpr OperandInfo In{Read}, Out{Write}, Tmp{Scratch, Extents::Other, Typing::Other};
  constexpr OperandInfo PlainIn{.role = Read, .layouts = Plain}, PlainOut{.role = Write, .layouts = Plain};
  constexpr OperandInfo MaskIn{Read, Extents::Mask, Typing::Mask},
      MaskOut{Write, Extents::Mask, Typing::Mask};
  constexpr OperandInfo Mat{Read, Extents::Other, Typing::Same, Boxed, Memory::L1};
  constexpr OperandInfo Left = fractal(Read, Memory::L0A),
                        Right = fractal(Read, Memory::L0B, Typing::Partner);
  constexpr OperandInfo Column{Read, Extents::Column, Typing::Same, setOf(Layout::ColMajor)};

  switch (form) {
  case Form::LoadVec: return transfer(Write, Plain, Memory::UB);
  case Form::StoreVec: return transfer(Read, Plain, Memory::UB);
  case Form::LoadMat:
  case Form::LoadScales: return transfer(Write, Boxed, Memory::L1);
  case Form::LoadPanels: return transfer(Write, setOf(Layout::NZ), Memory::L1);
  case Form::StoreAcc: return transfer(Read, setOf(Layout::Fractal), Memory::L0C);
  case Form::ExtractLeft: return plusIntegers(operands({fractal(Write, Memory::L0A), Mat}), 2);
  case Form::ExtractRight: return plusIntegers(operands({fractal(Write, Memory::L0B), Mat}), 2);
  case Form::ExtractLeftScales:
    return plusIntegers(operands({fractal(Update, Memory::L0A, Typing::Scalable), Mat}, 1), 2);
  case Form::ExtractRightScales:
    return plusIntegers(operands({fractal(Update, Memory::L0B, Typing::Scalable), Mat}, 1), 2);
  case Form::Matmul: return operands({fractal(Write, Memory::L0C, Typing::Other), Left, Right}, 1);
  case Form::MatmulAcc: return operands({fractal(Update, Memory::L0C, Typing::Other), Left, Right}, 1);
  case Form::Unary:
  case Form::Move: return operands({Out, In});
  case Form::Binary: return operands({Out, In, In});
  case Form::BinaryTmp: return operands({Out, In, In, {Scratch}});
  case Form::WithScalar:
  case Form::ScalarFirst: return plusValue(operands({Out, In}));
  case Form::RowReduce: return operands({{Write, Extents::Column, Typing::Same, Plain}, In, Tmp}, 1);
  case Form::ColReduce: return operands({{Write, Extents::Row}, In}, 1);
  case Form::RowExpand: return operands({Out, {Read, Extents::Column, Typing::Same, Plain}});
  case Form::WithColumn: return operands({Out, In, Column, Tmp});
  case Form::ColExpand: return operands({Out, {Read, Extents::Row}});
  case Form::WithRow: return operands({Out, In, {Read, Extents::Row}});
  case Form::Convert: return operands({{Write, Extents::Same, Typing::Other}, In}, 1);
  case Form::Compare: return operands({MaskOut, In, In}, 1);
  case Form::CompareS: return plusValue(operands({MaskOut, In}, 1));
  case Form::Select: return operands({Out, MaskIn, In, In, Tmp});
  case Form::SelectS: return plusValue(operands({Out, MaskIn, In, writtenAtIssue(Tmp)}));
  case Form::Fill: return plusValue(operands({PlainOut}));
  case Form::Transpose: return operands({{Write, Extents::Transposed}, In, Tmp}, 1);
  case Form::Gather:
    return operands({Out,
                     {Read, Extents::Other},
                     {Read, Extents::Same, Typing::Index},
                     {Scratch, Extents::Same, Typing::Index}});
  case Form::HalfOfLanes: return operands({{Write, Extents::Halved}, In}, 1);
  case Form::SortRuns:
    return operands({Out, {Read, Extents::Halved}, {Read, Extents::Halved, Typing::Index}});
  case Form::MergeRuns: return plusIntegers(operands({Out, In}), 1);
  case Form::MergePair: return operands({Out, {Read, Extents::Other}, {Read, Extents::Other}, Tmp});
  case Form::Iota: return plusValue(operands({Out}));
  case Form::GetValue: return plusIntegers(operands({PlainIn}), 1);
  case Form::SetValue: return plusValue(plusIntegers(operands({{.role = Update, .layouts = Plain}}), 1));
  case Form::Flag:
  case Form::CrossCoreFlag: return plusIntegers({}, 1);
  case Form::LoadScalar:
  case Form::Barrier: break;
  }
  return {};
}

constexpr auto Forms = [] {
  std::array<FormInfo, static_cast<size_t>(Form::Barrier) + 1> forms;
  for (size_t i = 0; i < forms.size(); ++i)
    forms[i] = describe(static_cast<Form>(i));
  return forms;
}();

} // namespace

const InstrInfo &infoOf(Opcode op) { return Instructions[static_cast<int>(op)]; }
const FormInfo &infoOf(Form form) { return Forms[static_cast<int>(form)]; }

std::optional<Opcode> findOpcode(Form form, Arith arith) {
  for (Opcode op : AllOpcodes)
    if (infoOf(op).form == form && infoOf(op).arith == arith)
      return op;
  return std::nullopt;
}

} // namespace ptoc::isa
