#include "Target/Host/Lower/EmitProduct.h"

#include "IR/OpViews.h"
#include "Passes/Nest/Nest.h"

namespace ptoc::host {
namespace {

/// With less depth, adding up the lanes of dot products costs more than transposing. Each line beyond
/// `thinLines` needs more.
constexpr int64_t ShortestDot = 64, DotDepthPerLine = 24;
/// When the operands of a thin product change places: see `is_worth_swapping` in ptoc_multiply.h.
constexpr int64_t WidestSwappedPanel = 32, ShortestSwap = 256, SwappedRows = 8;
/// A float product that is deeper than two such pieces is summed piece by piece.
constexpr int64_t PieceDepth = 4096;
/// Where a block has several products, this many keep their right operands, each in this many cache blocks.
constexpr size_t MostKeptOperands = 4;
constexpr int64_t BlocksForEachKept = 2;
/// A shallower product makes its result faster than memory takes it, unless that goes past the cache.
constexpr int64_t LeastDepthToHideStores = 256;

Sym depthOf(const Op &product) {
  return min(product.operands[0]->type.valid[1], product.operands[1]->type.valid[0]);
}

bool isSummedInPieces(const Op &product) {
  return isFloat(product.operands[2]->type.dtype) && depthOf(product).range().high > 2 * PieceDepth;
}

/// Not after the last, short tile of rows, nor if every trip has the same left operand.
Sym mayRecur(const Op &product) {
  const Op &left = *product.operands[0]->definer;
  const Type &result = product.operands[2]->type;
  return left.kind == OpKind::Load && StridedOp(left).offset().isConstant()
             ? 0
             : equalTo(result.valid[0], result.shape[0]);
}

} // namespace

ProductEmitter::ProductEmitter(const Function &block, Frame &frame, ProductKinds &kinds)
    : frame(frame), blocking(frame.cpu), kinds(kinds) {
  // A product can leave its packed operand behind for the next trip, and for the next task.
  const int64_t most =
      frame.uses.productCount() == 1 ? blocking.keptFloats : BlocksForEachKept * blocking.blockFloats;
  walk(block.body, [&](const Op &op) {
    if (op.kind == OpKind::MatmulInto && keptOperands.size() < MostKeptOperands)
      reserveKeptOperand(op, most);
  });
}

/// The floats that hold all of a right operand, but no more than `most`.
int64_t ProductEmitter::packedFloats(const Value &right, int64_t most) const {
  const auto bound = [&](int axis) {
    return std::clamp<int64_t>(right.type.shape[axis].range().high, 1, blocking.keptFloats);
  };
  return std::min(roundUp(bound(0), frame.cpu.lanes) * roundUp(bound(1), blocking.panel), most);
}

void ProductEmitter::reserveKeptOperand(const Op &product, int64_t most) {
  const Value &right = *product.operands[1];
  if (!frame.uses.isReadInPlace(&right) || frame.uses.isWritten(right.definer->operands[0]))
    return;
  const int64_t capacity = packedFloats(right, most);
  const std::string kept = text("kept{0}", keptOperands.size());
  keptOperands[&product] = {frame.reserve(sizeof(float) * capacity), capacity, kept};
  Code &code = frame.scalars.code();
  code.line("struct packing *const {0} = (struct packing *){1};", kept, frame.reserve(64));
  code.line("if (!task->resumed)");
  code.line("  {0}->data = 0;", kept);
}

bool ProductEmitter::canStore(const Op &product, const Op &next) const {
  const Value *sums = product.operands[2];
  if (next.kind != OpKind::Store || next.operands[0] != sums || frame.uses.count(sums) != 2 ||
      MatmulIntoOp(product).first() != 1 || isSummedInPieces(product))
    return false;
  const Value *buffer = next.operands[1];
  const auto readsBuffer = [&](const Value *operand) {
    return llvm::is_contained(operand->definer->operands, buffer);
  };
  return StridedOp(next).strides()[1] == 1 && llvm::equal(ExtentOp(next).extent(), sums->type.valid) &&
         llvm::none_of(product.operands, readsBuffer) &&
         (buffer->definer || depthOf(product).range().low >= LeastDepthToHideStores);
}

bool ProductEmitter::isTransposed(const Value *tile) const {
  return frame.isAllocated(tile) ? frame.homeOf(tile).strides[0] == 1 : contiguousAxis(*tile->definer) == 0;
}

ProductKind ProductEmitter::kindOf(const Op &product) const {
  const DType dtype = operandTypeOf(product);
  // An operand in scratch has been widened already.
  const bool isWidened = frame.isAllocated(product.operands[0]) || frame.isAllocated(product.operands[1]);
  const int64_t group = isWidened ? 1 : blocking.groupOf(dtype);
  return {group > 1        ? text("{0}_words", nameOf(dtype))
          : isFloat(dtype) ? "floats"
                           : "integers",
          group, !isFloat(dtype)};
}

/// `side` is 0 for the left operand, and 1 for the right.
std::string ProductEmitter::operandWindow(const Op &product, int side, int64_t group) {
  const Home home = frame.homeOf(product.operands[side]);
  const bool transposed = isTransposed(product.operands[side]);
  if (group == 1)
    return frame.window(home, transposed,
                        text(isFloat(home.dtype) ? "copy_{0}" : "floats_of_{0}", nameOf(home.dtype)));
  return frame.window(home, transposed,
                      text("{0}{1}_{2}", side == 1 && home.dtype == DType::I8 ? "biased_" : "",
                           nameOf(home.dtype), transposed == (side == 1) ? "along" : "across"));
}

/// A declaration of `whole`, for `product`.
Code ProductEmitter::describe(const Op &product, const Op *store, int64_t group) {
  const Value *right = product.operands[1], *result = product.operands[2];
  const int64_t lanes = frame.cpu.lanes;
  const int64_t capacity = packedFloats(*right, blocking.blockFloats);
  const Packing packing = keptOperands.contains(&product)
                              ? keptOperands.at(&product)
                              : Packing{frame.reserve(sizeof(float) * capacity), capacity};
  const std::string leftScratch =
      frame.reserve(sizeof(float) * roundUp(blocking.constantRows, lanes) * (blocking.depthBlock + lanes));

  const Home total = frame.homeOf(result);
  const std::pair<const char *, Sym> numbers[] = {
      {"c_stride", total.strides[0]},
      {"rows", result->type.valid[0]},
      {"depth", depthOf(product)},
      {"cols", result->type.valid[1]},
      {"is_fresh", logicalNot(equalTo(MatmulIntoOp(product).first(), 0))},
      {"is_integer", int{!isFloat(result->type.dtype)}},
      {"may_recur", mayRecur(product)},
      {"b_capacity", packing.capacity}};
  Code fields;
  fields.line(".a = {0},", operandWindow(product, 0, group));
  fields.line(".b = {0},", operandWindow(product, 1, group));
  fields.line(".c = (float *){0},", total.base);
  if (store) {
    const Home to = frame.accessedBy(*store);
    const std::string first = frame.pointer(to);
    fields.line(".result = (float *)({0}), .result_stride = {1},", first, frame.scalars(to.strides[0]));
  }
  for (const auto &[field, number] : numbers)
    fields.line(".{0} = {1},", field, frame.scalars(number));
  fields.line(".a_scratch = (float *){0}, .b_scratch = (float *){1}, .kept = {2}, .task = task", leftScratch,
              packing.floats, packing.kept);
  Code declaration;
  declaration.block("const struct product whole =", fields, ";");
  return declaration;
}

/// A call of `function` on `product`, or on each of its pieces, with the `arguments` that follow it.
Code ProductEmitter::call(const Op &product, const Op *store, int64_t group, const std::string &function,
                          const std::string &arguments) {
  const Type &result = product.operands[2]->type;
  const int64_t mark = frame.mark();
  Code code = describe(product, store, group);
  if (!isSummedInPieces(product)) {
    code.line("{0}(&whole{1});", function, arguments);
  } else {
    const int64_t elements =
        *result.shape[0].constant() * roundUp(*result.shape[1].constant(), frame.cpu.lanes);
    Code piece;
    piece.line("const struct product piece = piece_of(&whole, k, depth);");
    piece.line("{0}(&piece{1});", function, arguments);
    piece.line("if (depth < whole.depth)");
    piece.line("  add_piece(&whole, k, depth, (double *){0});", frame.reserve(sizeof(double) * elements));
    code.line("const i64 depth = whole.depth > {0} ? {1} : scalar_max(whole.depth, 1);", 2 * PieceDepth,
              PieceDepth);
    code.block("for (i64 k = 0; k == 0 || k < whole.depth; k += depth)", piece);
  }
  frame.release(mark);
  return code;
}

/// Dot products sum in another order, so only shapes may decide this.
Sym ProductEmitter::usesDots(const Op &product, bool leftIsThin) const {
  if (isTransposed(product.operands[0]) || !isTransposed(product.operands[1]))
    return 0;
  const Sym lines = product.operands[2]->type.valid[leftIsThin ? 0 : 1];
  // Packing is cheap for words, and for a thin right operand.
  int64_t most = leftIsThin && kindOf(product).group == 1 ? blocking.dotRows : blocking.thinLines;
  // With more rows, ptoc_multiply.h does better by swapping the operands.
  if (blocking.panel <= WidestSwappedPanel && kindOf(product).name == "floats" &&
      product.operands[2]->type.shape[1].range().high >= 4 * blocking.panel &&
      depthOf(product).range().high >= ShortestSwap)
    most = std::min(most, SwappedRows - 1);
  const Sym leastDepth = ShortestDot + DotDepthPerLine * max(lines - blocking.thinLines, 0);
  return logicalAnd(lessOrEqual(lines, most), lessOrEqual(leastDepth, depthOf(product)));
}

void ProductEmitter::emit(const Op &product, const Op *store) {
  const bool leftIsThin = product.operands[2]->type.shape[1].range().high > blocking.thinLines;
  const Sym dots = usesDots(product, leftIsThin);
  if (dots != 0) {
    const DType wideType = frame.homeOf(product.operands[leftIsThin ? 1 : 0]).dtype;
    const Code byDots = call(product, store, 1, "multiply_by_dots",
                             text(", {0}, dot_{1}", int{leftIsThin}, nameOf(wideType)));
    if (dots == 1)
      return frame.scalars.code().block("", byDots);
    const std::string condition = frame.scalars(dots);
    frame.scalars.code().block(text("if ({0})", condition), byDots);
  }
  const ProductKind kind = kindOf(product);
  kinds[kind] |= isTransposed(product.operands[0]) || isTransposed(product.operands[1]);
  const Code byTiles = call(product, store, kind.group, "ptoc_multiply_" + kind.name, "");
  frame.scalars.code().block(dots == 0 ? "" : "else", byTiles);
}

} // namespace ptoc::host
