// legalize: writes the tile operations of a vector block with those that the device has, which are all that
// `select-instructions` accepts. There is no addition in bf16, for one:
//
//                                      %2 = cast %0 : f32
//   %2 = add %0, %1 : bf16     =>      %3 = cast %1 : f32
//                                      %4 = add %2, %3 : f32
//                                      %5 = cast %4 mode="rint" : bf16
//
// Other operations become a formula (Functions.cpp), or a loop over their elements on the scalar unit.
#include "Passes/Tensor/Expand.h"
#include "Target/Ascend/Lower/Legalize/Expander.h"
#include "Target/Ascend/Lower/Legalize/PositionMasks.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

ScalarOp scalarStepOf(Reduction kind) {
  switch (kind) {
  case Reduction::Sum: return ScalarOp::Add;
  case Reduction::Prod: return ScalarOp::Mul;
  case Reduction::Max: return ScalarOp::Max;
  case Reduction::Min: return ScalarOp::Min;
  }
  compilerBug("a reduction has no scalar step");
}

class Legalizer {
public:
  explicit Legalizer(Function &block) : block(block), in(Builder(block, block.body)) {}

  void rewrite(Region &region) {
    for (Op *op : std::exchange(region, {})) {
      retype(*op);
      for (Value *&operand : op->operands)
        if (Value *replacement = replacements.lookup(operand))
          operand = replacement;
      for (Region &nested : op->regions)
        rewrite(nested);
      in.builder = Builder(block, region).like(*op);
      if (!expand(*op, region))
        region.push_back(op);
    }
  }

private:
  /// Gives the result the type of its tile, and notes the types that `op` was written for.
  void retype(const Op &op) {
    if (op.has(trait::Elementwise)) {
      const Value *last = op.operands.back();
      operandType = writtenTypes.contains(last) ? writtenTypes.lookup(last) : last->type.dtype;
    }
    if (op.result)
      writtenTypes[op.result] = std::exchange(op.result->type.dtype, tileTypeOf(op.result->type.dtype));
  }

  /// Whether `op` was replaced.
  bool expand(const Op &op, const Region &before) {
    if (op.kind == OpKind::Assign)
      in.assign(operand(op, 0), operand(op, 1));
    else if (op.kind == OpKind::Store)
      expandStore(in, op);
    else if (op.kind == OpKind::StoreIndexed)
      expandScatter(in, op, before);
    else if (op.kind == OpKind::Load && hasPackedColumns(op.result->type, StridedOp(op).strides()))
      replace(op, loadPackedColumns(in, op));
    else if (op.kind == OpKind::Cumsum)
      replace(op, expandScan(operand(op, 0), AxisOp(op).axis()));
    else if (op.kind == OpKind::LoadIndexed && !isIndexedByRows(op) && op.result->type.dtype != DType::I64)
      replace(op, expandIndexedLoad(in, op));
    else if (op.has(trait::Elementwise) || op.kind == OpKind::Iota || op.kind == OpKind::Reduce)
      replace(op, expandValue(op));
    else
      return false;
    return true;
  }

  Expr operand(const Op &op, size_t i) { return in.wrap(op.operands[i]); }

  Expr expandValue(const Op &op) {
    if (op.kind == OpKind::Iota)
      return iota(op);
    if (op.kind == OpKind::Reduce)
      return reduce(op);
    if (op.kind == OpKind::Reinterpret)
      return reinterpretTile(operand(op, 0), op.result->type.dtype);
    if (op.kind == OpKind::Cast)
      return convertAnySign(operand(op, 0), operandType, writtenTypes.lookup(op.result),
                            CastOp(op).rounding(), CastOp(op).saturate());
    llvm::SmallVector<Expr, 3> operands;
    for (Value *value : op.operands)
      operands.push_back(in.wrap(value));
    if (op.kind == OpKind::Where)
      if (const std::optional<Expr> chosen = masks.select(operands[0], operands[1], operands[2]))
        return *chosen;
    return tileTypeOf(operandType) == operandType ? compute(op.kind, operands)
                                                  : computeUnsigned(op.kind, operands, operandType);
  }

  void replace(const Op &op, Expr result) {
    // An operand that comes back as the result may be a variable, which can change later.
    const bool mayChange =
        llvm::is_contained(op.operands, result.value) && result.value->definer->kind == OpKind::Variable;
    if (mayChange || result.type().shape != op.result->type.shape)
      result = in.stretch(result, op.result->type);
    replacements[op.result] = result.value;
    // An unsigned word lies in a signed tile, but is ordered otherwise.
    if (op.kind == OpKind::Iota || operandType == DType::I32)
      masks.note(op, result.value);
  }

  /// The result shares its operand's memory, so that must be a real tile, which does not change.
  Expr reinterpretTile(Expr x, DType dtype) {
    const bool needsCopy = isSplat(x) || x.value->definer->kind == OpKind::Variable;
    return reinterpret(needsCopy ? in.stretch(x, x.type()) : x, dtype);
  }

  Expr iota(const Op &op) {
    const Type &type = op.result->type;
    const int axis = AxisOp(op).axis();
    const Sym start = IotaOp(op).start();
    if (type.shape[axis] == 1)
      return in.splat(start, type.dtype);
    const Expr positions = convert(in.positions(type, axis), type.dtype);
    return start == 0 ? positions : positions + in.splat(start, type.dtype);
  }

  Expr reduce(const Op &op) {
    const Expr x = operand(op, 0);
    const int axis = AxisOp(op).axis();
    if (x.type().shape[axis] == 1)
      return x;
    const Reduction kind = ReduceOp(op).reduction();
    const auto onVectorUnit = [&](llvm::ArrayRef<Expr> operands) {
      return in.wrap(in.builder.reduce(kind, operands[0].value, axis));
    };
    if (x.dtype() != DType::I64)
      return onVectorUnit({x});
    if (kind == Reduction::Prod)
      in.remark("a product of i64 runs on the scalar unit");
    if (kind == Reduction::Prod || !isWorthMeasuring(x.type()))
      return reduceOnScalarUnit(op);
    const auto staysInRange = [&](llvm::ArrayRef<Sym> bounds) {
      return kind == Reduction::Sum ? lessThan(bounds[0] * x.type().valid[axis], INT32_MAX) : 1;
    };
    return inI32IfSmall(op.result->type, {x}, staysInRange, onVectorUnit,
                        [&] { return reduceOnScalarUnit(op); });
  }

  Expr reduceOnScalarUnit(const Op &op) {
    const Expr x = operand(op, 0);
    const int axis = AxisOp(op).axis();
    const Reduction kind = ReduceOp(op).reduction();
    const ScalarOp step = scalarStepOf(kind);
    const Expr totals = in.mapElements(op.result->type, {},
                                       [&](llvm::ArrayRef<Sym>) { return identityOf(kind, DType::I64); });
    in.forEachElement(x.type(), [&](Sym row, Sym col) {
      const Sym total = in.get(totals, row, col), element = in.get(x, row, col);
      in.set(totals, axis == 0 ? 0 : row, axis == 0 ? col : 0, in.scalar(step, total, element));
    });
    return totals;
  }

  Function &block;
  Expander in;
  llvm::DenseMap<const Value *, Value *> replacements;
  PositionMasks masks;
  llvm::DenseMap<const Value *, DType> writtenTypes;
  DType operandType = DType::F32; ///< Of the elementwise operation in hand, as it was written.
};

/// Erases the tiles that nothing reads, and puts the others in UB.
void tidy(Region &region, llvm::DenseSet<const Value *> &used) {
  for (Op *&op : llvm::reverse(region)) {
    if (op->result && !used.contains(op->result)) {
      op = nullptr;
      continue;
    }
    if (op->result)
      op->result->type.memory = Memory::UB;
    used.insert(op->operands.begin(), op->operands.end());
    for (Region &nested : op->regions)
      tidy(nested, used);
  }
  std::erase(region, nullptr);
}

} // namespace

void legalize(Function &block) {
  requireForm(block, Form::Tiles);
  if (block.core != Core::Vector)
    return;
  Legalizer(block).rewrite(block.body);
  llvm::DenseSet<const Value *> used;
  tidy(block.body, used);
}

} // namespace ptoc::ascend
