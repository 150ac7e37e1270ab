// byte-weights: multiplies a few rows of f16 or bf16 by i8 weights without widening the weights. Widened
// weights would have to pass through L2 twice on their way from the vector cores to the cube. So the rows are
// narrowed instead: each is cut into pieces of 7 bits, counted from its largest element.
//
//   %wide = cast %w : bf16[K, N]          %pieces = ... : i8[6 * M, K]
//   %y = matmul %x, %wide           =>    %sums = matmul %pieces, %w : i32[6 * M, N]
//                                         %y = the six parts of %sums, each times its power of two
//
// That is exact unless a row holds infinity, NaN, or bits beyond its pieces. The vector cores look for such
// rows, and multiply them again in f32.
#include "Target/Ascend/Lower/ByteWeights.h"

#include "IR/Cloner.h"
#include "IR/World.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Passes/Tensor/Expand.h"
#include "Passes/Tile/Device.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using enum OpKind;

/// These hold every f16, and every bf16 that is at least 2^-34 of the largest in its row.
constexpr int64_t Pieces = 6, PieceBits = 7;
/// With more rows the cube takes longer than the weights' bytes do. A dynamic size gets a version for the
/// second.
constexpr int64_t MostRows = 32, FewDynamicRows = 16;
/// Smaller weights are widened in less time than two more waves take.
constexpr int64_t FewestWeights = 8 << 20;
constexpr int64_t DeepestExactSum = INT32_MAX >> 2 * PieceBits;

constexpr int64_t FractionBits = 23, ExponentBias = 127;

/// The cast from i8 of which `x` is a view, and those views, outermost first.
const Op *castBehind(const Value *x, llvm::SmallVectorImpl<const Op *> &views) {
  const Op *op = x->definer;
  for (; llvm::is_contained({View, Permute, Reshape}, op->kind); op = op->operands[0]->definer)
    views.push_back(op);
  return op->kind == Cast && op->operands[0]->type.dtype == DType::I8 &&
                 op->operands[0]->type.shape == op->result->type.shape
             ? op
             : nullptr;
}

/// Whether `op` is such a product, given few enough rows.
bool hasByteWeights(const Op &op) {
  if (op.kind != Matmul || op.cubeHint || op.result->type.rank() != 2)
    return false;
  const Type &left = op.operands[0]->type, &right = op.operands[1]->type;
  const std::optional<int64_t> depth = right.valid[0].constant(), columns = right.valid[1].constant();
  llvm::SmallVector<const Op *> views;
  return llvm::is_contained({DType::F16, DType::BF16}, left.dtype) && depth && columns &&
         left.valid[1] == *depth && *depth <= DeepestExactSum && *depth * *columns >= FewestWeights &&
         castBehind(op.operands[1], views);
}

class Rewriter {
public:
  Rewriter(const Builder &builder, const Op &product)
      : builder(builder), result(product.result->type), rows(result.valid[0]), columns(result.valid[1]),
        depth(product.operands[1]->type.valid[0]),
        x(window(builder, product.operands[0], {0, 0}, {rows, depth})) {
    llvm::SmallVector<const Op *> views;
    weights = castBehind(product.operands[1], views)->operands[0];
    for (const Op *view : llvm::reverse(views))
      weights = builder.value(view->kind, {weights}, view->result->type.withDType(DType::I8), view->attrs);
    weights = window(builder, weights, {0, 0}, {depth, columns});
  }

  Value *build() const {
    Value *wide = builder.value(Broadcast, {builder.unsqueeze(builder.cast(x, DType::F32), 0)},
                                Type::whole(DType::F32, {Pieces, rows, depth}));
    const auto [factor, weight] = powersFor(wide);
    Value *upToPiece = op(Trunc, {op(Mul, {wide, factor})});
    Value *earlier = op(
        Mul, {op(Trunc, {op(Mul, {upToPiece, real(1.0F / (1 << PieceBits), 3)})}), real(1 << PieceBits, 3)});
    Value *pieces =
        builder.cast(builder.cast(op(Sub, {upToPiece, earlier}), DType::F16), DType::I8, {}, true);
    Value *lost = builder.reduce(Reduction::Max, op(Abs, {op(Sub, {wide, op(Mul, {upToPiece, weight})})}), 2);

    // The bits of a magnitude are 0 only if it is.
    Value *isInexact = columnOf(builder.value(Bitcast, {lost}, lost->type.withDType(DType::I32)), Pieces - 1);
    Value *again = multiplyAgain(isInexact);
    Value *total = op(Mul, {sumOfPieces(pieces), columnOf(weight, 0)});
    Value *y = op(Where, {op(Eq, {isInexact, builder.splat(0, DType::I32, 2)}), total, again});
    return builder.value(View, {y}, result, {attr::offsets(Syms{0, 0})});
  }

private:
  static Value *window(const Builder &at, Value *matrix, const Syms &offset, const Syms &size) {
    return at.value(View, {matrix}, Type::whole(matrix->type.dtype, size), {attr::offsets(offset)});
  }
  Value *op(OpKind kind, Builder::Values operands) const { return builder.elementwise(kind, operands); }
  Value *real(float value, int rank) const { return builder.splat(Sym::ofFloat(value), DType::F32, rank); }
  Value *columnOf(Value *ofPieces, int64_t piece) const {
    return builder.value(Reshape, {slice(builder, ofPieces, 0, piece, 1)},
                         Type::whole(ofPieces->type.dtype, {rows, 1}));
  }

  /// For each piece of each row: the power of two that brings its last bit to 1, and the inverse of that.
  std::pair<Value *, Value *> powersFor(Value *wide) const {
    constexpr float LeastUnit = 0x1p-80F; // So that all the powers are normal numbers.
    const auto field = [&](int64_t exponent) {
      return builder.splat(exponent << FractionBits, DType::I32, 3);
    };
    const auto asFloat = [&](Value *bits) {
      return builder.value(Reinterpret, {bits}, bits->type.withDType(DType::F32));
    };
    Value *largest = op(Maximum, {builder.reduce(Reduction::Max, op(Abs, {wide}), 2), real(LeastUnit, 3)});
    Value *exponent = op(
        And, {builder.value(Reinterpret, {largest}, largest->type.withDType(DType::I32)), field(UINT8_MAX)});
    Value *shift = op(Add, {op(Mul, {builder.iota(DType::I32, 3, 0, Pieces, Pieces), field(PieceBits)}),
                            field(PieceBits - 1)});
    Value *weight = op(Sub, {exponent, shift});
    return {asFloat(op(Sub, {field(2 * ExponentBias), weight})), asFloat(weight)};
  }

  /// In units of the first piece.
  Value *sumOfPieces(Value *pieces) const {
    Value *stacked = builder.value(Reshape, {pieces}, Type::whole(DType::I8, {Pieces * rows, depth}));
    Value *sums =
        builder.value(Matmul, {stacked, weights}, Type::whole(DType::I32, {Pieces * rows, columns}));
    const auto part = [&](int64_t piece) {
      return builder.cast(slice(builder, sums, 0, piece * rows, rows), DType::F32);
    };
    Value *total = part(Pieces - 1);
    for (int64_t piece = Pieces - 2; piece >= 0; --piece)
      total = op(Add, {op(Mul, {total, real(1.0F / (1 << PieceBits), 2)}), part(piece)});
    return total;
  }

  /// The product in f32, in the rows that `isInexact` picks. Nothing writes the others.
  Value *multiplyAgain(Value *isInexact) const {
    const int64_t width = ceilDiv(*columns.constant(), DeviceShares);
    Value *products = builder.alloc(DType::F32, {rows, columns});
    Op *strips = builder.loop("strip", 0, DeviceShares);
    strips->set(attr::independent(true));
    Op *eachRow = builder.into(strips->body()).loop("row", 0, rows);
    const Sym first = min(*strips->variable * width, columns), count = min(width, columns - first),
              row = *eachRow->variable;
    const Builder inRow = builder.into(eachRow->body());
    const Sym lost = *inRow.binder(Element, "lost", {isInexact}, {attr::index(Syms{row, 0})})->variable;
    const Builder redo = builder.into(inRow.branch(logicalNot(equalTo(lost, 0)))->body());
    Value *line = redo.permute(window(redo, x, {row, 0}, {1, depth}), {1, 0});
    Value *terms =
        redo.elementwise(Mul, {redo.cast(line, DType::F32),
                               redo.cast(window(redo, weights, {0, first}, {depth, count}), DType::F32)});
    redo.write(redo.reduce(Reduction::Sum, terms, 0), products, Syms{row, first}, Syms{1, count});
    return builder.read(products);
  }

  const Builder &builder;
  const Type &result;
  Sym rows, columns, depth;
  Value *x, *weights = nullptr;
};

void rewriteIn(Function &kernel, Region &region, llvm::DenseMap<Value *, Value *> &replacements) {
  rewriteEach(kernel, region, [&](Op &op, Builder builder) {
    for (Value *&operand : op.operands)
      if (Value *replacement = replacements.lookup(operand))
        operand = replacement;
    for (Region &nested : op.regions)
      rewriteIn(kernel, nested, replacements);
    if (!hasByteWeights(op) || op.result->type.valid[0].range().high > MostRows ||
        op.result->type.valid[0] == 0)
      return false;
    builder.hint = {};
    replacements[op.result] = Rewriter(builder, op).build();
    return true;
  });
}

/// Gives the kernel a second body for when a size, which is the rows of such a product, is small.
void addVersionForFewRows(Function &kernel) {
  std::optional<Sym> size;
  walk(kernel.body, [&](const Op &op) {
    if (size || !hasByteWeights(op) || op.result->type.valid[0].range().high <= MostRows)
      return;
    const auto isRows = [&](const Parameter &parameter) {
      return parameter.kind == Parameter::Kind::Size && parameter.scalar == op.result->type.valid[0];
    };
    if (llvm::any_of(kernel.parameters, isRows))
      size = op.result->type.valid[0];
  });
  // Ranks whose sizes differ must still reach the same collectives.
  if (!size || containsExchange(kernel.body))
    return;
  Region general = std::exchange(kernel.body, {});
  Builder builder(kernel, kernel.body);
  builder.location = kernel.location;
  Op *choice = builder.branch(lessOrEqual(*size, FewDynamicRows));
  Cloner cloner;
  cloner.map(*size, min(*size, FewDynamicRows));
  cloner.clone(builder.into(choice->body()), general);
  choice->regions[1] = std::move(general);
}

} // namespace

void multiplyByteWeightsInPlace(Function &kernel) {
  addVersionForFewRows(kernel);
  llvm::DenseMap<Value *, Value *> replacements;
  rewriteIn(kernel, kernel.body, replacements);
  if (!replacements.empty())
    eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
