#include "IR/TypeRules.h"

#include "IR/Nz.h"
#include "IR/OpViews.h"
#include "IR/Scales.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Each public member is a rule named in Ops.def.
class Rules {
public:
  explicit Rules(const Op &op) : op(op) {}

  void none() const {}
  void check() const { need(parseErrorCode(CheckOp(op).code()).has_value(), "has an unknown code"); }
  void alloc() const { need(result().isBuffer(), "gives a 'gm' buffer"); }
  void free() const { need(op.operands[0]->definer && operand(0).isBuffer(), "takes a temporary buffer"); }
  void step() const {
    need(StepOp(op).args().size() == (isUnary(StepOp(op).function()) ? 1U : 2U),
         "has the wrong number of scalars");
  }
  void call() const { buffersFrom(0); }
  void exchange() const {
    buffersFrom(0);
    need(llvm::is_contained({1, 2, 4, 8}, ExchangeOp(op).bytes()), "takes elements of 1, 2, 4 or 8 bytes");
  }

  void read() const {
    buffersFrom(0);
    sameDType();
    sameRank();
  }
  void write() const {
    buffersFrom(1);
    need(operand(0).dtype == operand(1).dtype, "needs one element type");
    perAxis({attr::offsets, attr::extent}, operand(1).rank());
    steps(operand(1).rank());
    need(operand(0).rank() == operand(1).rank(), "needs one rank");
    covers(operand(0), ExtentOp(op).extent());
  }
  void scatter() const {
    need(!ScatterOp(op).add() || !isFloat(operand(0).dtype) || !isCoded(operand(0).dtype),
         "adds no floats of fewer than 16 bits");
    buffersFrom(2);
    need(operand(0).dtype == operand(2).dtype, "needs one element type");
    perAxis({attr::shape, attr::extent}, operand(0).rank());
    axisWithin(operand(0).rank());
    indexOperand(operand(0).rank());
  }
  void element() const {
    buffersFrom(1);
    need(!isFloat(operand(0).dtype), "reads no float");
    perAxis({attr::index}, operand(0).rank());
  }
  void printTensor() const { buffersFrom(1); }
  void sameDType() const { need(operand(0).dtype == result().dtype, "keeps the element type"); }
  void sameRank() const { need(operand(0).rank() == result().rank(), "keeps the rank"); }
  void view() const {
    buffersFrom(1);
    sameDType();
    sameRank();
    perAxis({attr::offsets}, result().rank());
    steps(result().rank());
  }
  void permute() const {
    sameDType();
    sameRank();
    perAxis({attr::order}, result().rank());
    for (int axis = 0; axis < result().rank(); ++axis)
      need(llvm::is_contained(PermuteOp(op).order(), Sym(axis)), "lists each axis once");
  }
  void concat() const {
    axisWithin(result().rank());
    for (const Value *piece : op.operands)
      need(piece->type.dtype == result().dtype && piece->type.rank() == result().rank(),
           "needs pieces like its result");
  }
  void gather() const {
    sameDType();
    alongAxis();
    indexOperand(result().rank());
  }
  void indices() const {
    alongAxis();
    need(result().dtype == DType::I32, "gives i32");
  }
  void argReduce() const {
    need(llvm::is_contained({Reduction::Max, Reduction::Min}, ArgReduceOp(op).reduction()),
         "takes the kind max or min");
    indices();
  }
  void cumsum() const {
    sameDType();
    alongAxis();
  }
  void reduce() const {
    cumsum();
    need(llvm::is_contained({DType::F32, DType::I32, DType::I64}, result().dtype),
         "works in f32, i32 or i64");
    need(result().shape[AxisOp(op).axis()] == 1, "leaves an axis of size 1");
  }
  void full() const {
    need(FullOp(op).value().isFloat() == isFloat(result().dtype),
         "needs a float value for a float type only");
  }
  void iota() const {
    axisWithin(result().rank());
    need(isIndexType(result().dtype), "gives i32 or i64");
  }
  void matmul() const { productWithAnyScales(result()); }
  void matmulInto() const { productWithAnyScales(operand(2)); }
  void scaledMatmul() const {
    product(result());
    need(isFloat(operand(0).dtype) && isCoded(operand(0).dtype), "takes floats of 8 or 4 bits");
    for (size_t scales : {2, 3})
      need(operand(scales).dtype == DType::F8E8M0 && operand(scales).rank() == result().rank(),
           "needs f8e8m0 scales of its own rank");
  }

  void cast() const { stretches(); }
  void reinterpret() const {
    const auto is = [&](DType from, DType to) { return operand(0).dtype == from && result().dtype == to; };
    need(is(DType::I32, DType::F32) || is(DType::F32, DType::I32), "turns i32 into f32, or back");
    stretches();
  }
  void where() const {
    need(operand(0).dtype == DType::Bool, "needs a bool condition");
    need(operand(1).dtype == result().dtype && operand(2).dtype == result().dtype, "needs one element type");
    stretches();
  }
  void anyType() const {
    for (const Value *value : op.operands)
      need(value->type.dtype == result().dtype, "needs one element type");
    stretches();
  }
  void numbers() const { ofKind(result().dtype != DType::Bool); }
  void floats() const { ofKind(isFloat(result().dtype)); }
  void integers() const { ofKind(isInteger(result().dtype)); }
  void bits() const { ofKind(!isFloat(result().dtype)); }
  void comparison() const {
    need(operand(0).dtype == operand(1).dtype && result().dtype == DType::Bool,
         "takes one type and gives bool");
    stretches();
  }

  void nest() const {
    if (NestOp(op).axis())
      axisWithin(static_cast<int>(ExtentOp(op).extent().size()));
  }
  void load() const {
    need(operand(0).isBuffer(), "needs a buffer");
    perAxis({attr::strides}, result().rank());
    if (op.operands.size() > 1)
      indexOperand(result().rank());
  }
  void loadPaged() const {
    buffersFrom(0);
    perAxis({attr::strides}, result().rank());
    const LoadPagedOp load(op);
    need(load.pitch() > 0 && load.page() > 0 && isIndexType(load.dtype()),
         "needs a positive pitch and page, and a table of i32 or i64");
  }
  void loadNz() const {
    buffersFrom(0);
    perAxis({attr::strides}, result().rank());
    const LoadNzOp load(op);
    need(load.pitch() > 0 && load.pitch() % nzPanelWidth(result().dtype) == 0 && load.page() > 0 &&
             load.page() % NzRows == 0,
         "needs a pitch of whole panels, and a page of whole boxes");
  }
  void loadScalar() const { buffersFrom(0); }
  void printMemory() const {
    loadScalar();
    const auto rank = static_cast<int>(PrintMemoryOp(op).shape().size());
    need(rank >= 1 && rank <= MaxRank, "has an impossible rank");
    perAxis({attr::strides, attr::extent}, rank);
  }
  void store() const {
    buffersFrom(op.operands.size() - 1);
    perAxis({attr::strides, attr::extent}, operand(0).rank());
    if (op.operands.size() > 2)
      indexOperand(operand(0).rank());
  }
  void sort() const {
    buffersFrom(0);
    need(llvm::is_contained({DType::F32, DType::I32}, SortOp(op).dtype()), "takes f32 or i32");
  }
  void assign() const {
    const Op *target = op.operands[1]->definer;
    need(target && target->kind == OpKind::Variable, "changes only a variable");
    need(operand(0).dtype == operand(1).dtype && operand(0).rank() == operand(1).rank(),
         "needs one type and rank");
  }
  void touch() const {
    buffersFrom(0);
    if (op.attrs.size() == 1)
      return;
    const TouchOp touch(op);
    need(touch.bytes() && touch.offset() && touch.extent() && touch.strides(),
         "needs all or none of bytes, offset, extent and strides");
    perAxis({attr::strides}, static_cast<int>(touch.extent()->size()));
  }

private:
  static bool isIndexType(DType dtype) { return dtype == DType::I32 || dtype == DType::I64; }
  const Type &operand(size_t i) const { return op.operands[i]->type; }
  const Type &result() const { return op.result->type; }

  void need(bool holds, const char *reason) const {
    if (!holds)
      reject(op, reason);
  }
  void perAxis(std::initializer_list<attr::List> keys, int rank) const {
    for (const attr::List &key : keys)
      if (const int64_t count = std::ssize(*op.get(key)); count != rank)
        reject(op, "needs " + std::to_string(rank) + " entries in '" + key.name.str() + "', but has " +
                       std::to_string(count));
  }
  void steps(int rank) const {
    if (!hasSteps(op))
      return;
    perAxis({attr::steps}, rank);
    need(llvm::all_of(stepsOf(op), [](Sym step) { return step.constant() > 0; }),
         "needs positive constants as steps");
  }
  void axisWithin(int rank) const {
    need(op.get(attr::axis) >= 0 && op.get(attr::axis) < rank, "has no such axis");
  }
  void alongAxis() const {
    sameRank();
    axisWithin(result().rank());
  }
  /// The operands from `first` on are buffers, and no others.
  void buffersFrom(size_t first) const {
    for (size_t i = 0; i < op.operands.size(); ++i)
      if (operand(i).isBuffer() != (i >= first))
        reject(op, std::string(i >= first ? "needs a" : "takes no") + " buffer as operand " +
                       std::to_string(i + 1));
  }
  void indexOperand(int rank) const {
    need(isIndexType(operand(1).dtype) && operand(1).rank() == rank,
         "needs i32 or i64 indices of its own rank");
  }
  void covers(const Type &type, llvm::ArrayRef<Sym> extent) const {
    for (auto [size, valid, wanted] : llvm::zip(type.shape, type.valid, extent))
      if (size != 1 && valid.isConstant() && wanted.isConstant() && valid.constant() < wanted.constant())
        reject(op, "needs " + str(extent) + " valid elements of " + type.str());
  }
  void stretches() const {
    buffersFrom(op.operands.size());
    for (const Value *value : op.operands) {
      need(value->type.rank() == result().rank(), "needs operands of its own rank");
      for (auto [own, size] : llvm::zip(value->type.shape, result().shape))
        if (own != 1 && own.isConstant() && size.isConstant() && own != size)
          reject(op, "cannot stretch " + value->type.str() + " to " + result().str());
      covers(value->type, result().valid);
    }
  }
  void ofKind(bool accepted) const {
    if (!accepted)
      reject(op, "does not take " + std::string(nameOf(result().dtype)));
    anyType();
  }
  void productWithAnyScales(const Type &total) const {
    if (scalesOf(op).empty())
      return product(total);
    need(scalesOf(op).size() == 2, "needs scales for both operands, or for neither");
    for (const Value *scales : scalesOf(op))
      need(scales->type.dtype == DType::I16 && scales->type.rank() == total.rank(),
           "needs i16 scales of its own rank");
    need(llvm::is_contained({DType::F8E4M3, DType::F8E5M2, DType::U8}, operand(0).dtype),
         "cannot scale this type");
    product(total.withDType(workingType(operand(0).dtype)));
    need(total.dtype == DType::F32, "has the wrong result type");
  }
  void product(const Type &total) const {
    const auto widens = [&](int side) {
      const Op *source = op.operands[side]->definer;
      return source && source->kind == OpKind::Load && operand(1 - side).dtype == DType::F32 &&
             widensInProduct(operand(side).dtype);
    };
    const DType dtype = operand(widens(0) ? 1 : 0).dtype;
    need(total.rank() >= 2 && operand(0).rank() == total.rank() && operand(1).rank() == total.rank(),
         "needs one rank, of at least 2");
    need(multipliesWith(dtype, operand(1).dtype) || widens(1), "needs one element type");
    need(total.dtype == workingType(dtype), "has the wrong result type");
  }

  const Op &op;
};

using Rule = void (Rules::*)() const;

Rule ruleOf(OpKind kind) {
  constexpr Rule ByKind[] = {
#define PTOC_OP(Kind, spelling, least, most, traits, rule, fields) &Rules::rule,
#include "IR/Ops.def"
  };
  return ByKind[static_cast<int>(kind)];
}

} // namespace

void reject(const Op &op, const std::string &reason) {
  throw Error(diagnose(op.location, ErrorCode::InvalidGraph, "'" + op.info().spelling.str() + "' " + reason));
}

void verifyTypes(const Op &op) { (Rules(op).*ruleOf(op.kind))(); }

Takes typesTakenBy(OpKind kind) {
  constexpr std::pair<Rule, Takes> Restrictions[] = {{&Rules::floats, Takes::Floats},
                                                     {&Rules::numbers, Takes::Numbers},
                                                     {&Rules::integers, Takes::Integers},
                                                     {&Rules::bits, Takes::Bits}};
  for (const auto &[rule, takes] : Restrictions)
    if (rule == ruleOf(kind))
      return takes;
  return Takes::Any;
}

} // namespace ptoc
