#include "IR/TypeRules.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Each public member is a rule named in Ops.def.
class Rules {
public:
  explicit Rules(const Op &op) : op(op) {}

  void none() const {}
  void check() const { need(parseErrorCode(op.text("code")).has_value(), "has an unknown code"); }
  void alloc() const { need(result().isBuffer(), "gives a 'gm' buffer"); }
  void free() const { need(op.operands[0]->definer && operand(0).isBuffer(), "takes a temporary buffer"); }
  void core() const { oneOf("core", {"vector", "cube", "mixed", "host"}); }
  void call() const { buffersFrom(0); }

  void read() const {
    buffersFrom(0);
    sameDType();
    sameRank();
  }
  void write() const {
    buffersFrom(1);
    need(operand(0).dtype == operand(1).dtype, "needs one element type");
    perAxis({"offset", "extent"}, operand(1).rank());
    steps(operand(1).rank());
    need(operand(0).rank() == operand(1).rank(), "needs one rank");
    covers(operand(0), op.list("extent"));
  }
  void scatter() const {
    buffersFrom(2);
    need(operand(0).dtype == operand(2).dtype, "needs one element type");
    perAxis({"shape", "extent"}, operand(0).rank());
    axisWithin(operand(0).rank());
    indexOperand(operand(0).rank());
  }
  void scalar() const {
    buffersFrom(1);
    need(!isFloat(operand(0).dtype), "reads no float");
    perAxis({"index"}, operand(0).rank());
  }
  void printTensor() const { buffersFrom(1); }
  void sameDType() const { need(operand(0).dtype == result().dtype, "keeps the element type"); }
  void sameRank() const { need(operand(0).rank() == result().rank(), "keeps the rank"); }
  void view() const {
    buffersFrom(1);
    sameDType();
    sameRank();
    perAxis({"offset"}, result().rank());
    steps(result().rank());
  }
  void permute() const {
    sameDType();
    sameRank();
    perAxis({"order"}, result().rank());
    for (int axis = 0; axis < result().rank(); ++axis)
      need(llvm::is_contained(op.list("order"), Sym(axis)), "lists each axis once");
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
    oneOf("kind", {"max", "min"});
    indices();
  }
  void cumsum() const {
    sameDType();
    alongAxis();
  }
  void reduce() const {
    oneOf("kind", {"sum", "prod", "max", "min"});
    cumsum();
    need(llvm::is_contained({DType::F32, DType::I32, DType::I64}, result().dtype),
         "works in f32, i32 or i64");
    need(result().shape[op.integer("axis")] == 1, "leaves an axis of size 1");
  }
  void full() const {
    need(op.sym("value").isFloat() == isFloat(result().dtype), "needs a float value for a float type only");
  }
  void iota() const {
    axisWithin(result().rank());
    need(isIndexType(result().dtype), "gives i32 or i64");
  }
  void matmul() const { product(result()); }
  void matmulInto() const { product(operand(2)); }

  void cast() const {
    oneOf("mode", {"rint", "round", "floor", "ceil", "trunc"});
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
    if (op.find("axis"))
      axisWithin(static_cast<int>(op.list("extent").size()));
  }
  void load() const {
    need(operand(0).isBuffer(), "needs a buffer");
    perAxis({"strides"}, result().rank());
    if (op.operands.size() > 1)
      indexOperand(result().rank());
  }
  void loadScalar() const {
    buffersFrom(0);
    need(parseDType(op.text("dtype")).has_value(), "has an unknown element type");
  }
  void printMemory() const {
    loadScalar();
    const auto rank = static_cast<int>(op.list("shape").size());
    need(rank >= 1 && rank <= MaxRank, "has an impossible rank");
    perAxis({"strides", "extent"}, rank);
  }
  void store() const {
    buffersFrom(op.operands.size() - 1);
    perAxis({"strides", "extent"}, operand(0).rank());
    if (op.operands.size() > 2)
      indexOperand(operand(0).rank());
  }
  void sort() const {
    buffersFrom(0);
    oneOf("dtype", {"f32", "i32"});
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
    need(op.find("bytes") && op.find("offset") && op.find("extent") && op.find("strides"),
         "needs all or none of bytes, offset, extent and strides");
    perAxis({"strides"}, static_cast<int>(op.list("extent").size()));
  }

private:
  static bool isIndexType(DType dtype) { return dtype == DType::I32 || dtype == DType::I64; }
  const Type &operand(size_t i) const { return op.operands[i]->type; }
  const Type &result() const { return op.result->type; }

  void need(bool holds, const char *reason) const {
    if (!holds)
      reject(op, reason);
  }
  void oneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> choices) const {
    if (!llvm::is_contained(choices, op.text(name)))
      reject(op, "has an unknown " + name.str() + " '" + op.text(name).str() + "'");
  }
  void perAxis(std::initializer_list<llvm::StringRef> names, int rank) const {
    for (llvm::StringRef name : names)
      if (std::ssize(op.list(name)) != rank)
        reject(op, "needs " + std::to_string(rank) + " entries in '" + name.str() + "', but has " +
                       std::to_string(op.list(name).size()));
  }
  void steps(int rank) const {
    if (!op.find("steps"))
      return;
    perAxis({"steps"}, rank);
    need(llvm::all_of(op.list("steps"), [](Sym step) { return step.constant() > 0; }),
         "needs positive constants as steps");
  }
  void axisWithin(int rank) const {
    need(op.integer("axis") >= 0 && op.integer("axis") < rank, "has no such axis");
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
  void product(const Type &total) const {
    const auto widens = [&](int side) {
      const Op *source = op.operands[side]->definer;
      return source && source->kind == OpKind::Load && operand(1 - side).dtype == DType::F32 &&
             widensInProduct(operand(side).dtype);
    };
    const DType dtype = operand(widens(0) ? 1 : 0).dtype;
    need(total.rank() >= 2 && operand(0).rank() == total.rank() && operand(1).rank() == total.rank(),
         "needs one rank, of at least 2");
    need(operand(1).dtype == dtype || widens(1), "needs one element type");
    need(total.dtype == workingType(dtype), "has the wrong result type");
  }

  const Op &op;
};

} // namespace

void reject(const Op &op, const std::string &reason) {
  throw Error(diagnose(op.location, ErrorCode::InvalidGraph, "'" + op.info().spelling.str() + "' " + reason));
}

void verifyTypes(const Op &op) {
  using Rule = void (Rules::*)() const;
  constexpr Rule ByKind[] = {
#define PTOC_OP(Kind, spelling, least, most, traits, attributes, rule) &Rules::rule,
#include "IR/Ops.def"
  };
  (Rules(op).*ByKind[static_cast<int>(op.kind)])();
}

} // namespace ptoc
