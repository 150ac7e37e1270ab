#include "Target/Host/EmitProduct.h"

namespace ptoc::host {
namespace {

/// The most floats of a right operand that are kept packed from one trip to the next.
constexpr int64_t MostKeptFloats = 1 << 20;
/// A shorter dot product would spend its time on adding up its lanes.
constexpr int64_t ShortestDot = 96;

Sym depthOf(const Op &product) {
  return min(product.operands[0]->type.valid[1], product.operands[1]->type.valid[0]);
}

} // namespace

ProductEmitter::ProductEmitter(const Function &block, Frame &frame, ProductKinds &kinds)
    : frame(frame), blocking(frame.cpu), kinds(kinds) {
  // One product alone can leave its packed operand behind for the next trip, and for the next task.
  if (frame.uses.productCount() == 1)
    walk(block.body, [&](const Op &op) {
      if (op.kind == OpKind::MatmulInto)
        reserveKeptOperand(*op.operands[1]);
    });
}

/// The floats that hold all of a right operand, but no more than `most`.
int64_t ProductEmitter::packedFloats(const Value &right, int64_t most) const {
  const auto bound = [&](int axis) {
    return std::clamp<int64_t>(right.type.shape[axis].range().high, 1, MostKeptFloats);
  };
  return std::min(roundUp(bound(0), frame.cpu.lanes) * roundUp(bound(1), blocking.panel), most);
}

void ProductEmitter::reserveKeptOperand(const Value &right) {
  if (!frame.uses.isReadInPlace(&right) || frame.uses.isWritten(right.definer->operands[0]))
    return;
  const int64_t capacity = packedFloats(right, MostKeptFloats);
  keptOperand = {frame.reserve(sizeof(float) * capacity), capacity, "kept"};
  Code &code = frame.scalars.code();
  code.line("struct packing *const kept = (struct packing *){0};", frame.reserve(64));
  code.line("if (!task->resumed)");
  code.line("  kept->data = 0;");
}

bool ProductEmitter::isTransposed(const Value *tile) const {
  return frame.isAllocated(tile) ? frame.homeOf(tile).strides[0] == 1 : contiguousAxis(*tile->definer) == 0;
}

std::string ProductEmitter::operandWindow(const Value *tile) {
  const Home home = frame.homeOf(tile);
  return frame.window(home, isTransposed(tile),
                      text(isFloat(home.dtype) ? "copy_{0}" : "floats_of_{0}", nameOf(home.dtype)));
}

/// The fields of a `struct product`.
Code ProductEmitter::describe(const Op &product) {
  const Value *right = product.operands[1], *result = product.operands[2];
  const int64_t mark = frame.mark(), lanes = frame.cpu.lanes;
  const int64_t capacity = packedFloats(*right, blocking.blockFloats);
  const Packing packing =
      keptOperand ? *keptOperand : Packing{frame.reserve(sizeof(float) * capacity), capacity};
  const std::string leftScratch =
      frame.reserve(sizeof(float) * roundUp(blocking.fewRows, lanes) * (blocking.depthBlock + lanes));
  frame.release(mark);

  const Home total = frame.homeOf(result);
  const std::pair<const char *, Sym> numbers[] = {{"c_stride", total.strides[0]},
                                                  {"rows", result->type.valid[0]},
                                                  {"depth", depthOf(product)},
                                                  {"cols", result->type.valid[1]},
                                                  {"is_fresh", logicalNot(equalTo(product.sym("first"), 0))},
                                                  {"is_integer", int{!isFloat(result->type.dtype)}},
                                                  {"b_capacity", packing.capacity}};
  Code fields;
  fields.line(".a = {0},", operandWindow(product.operands[0]));
  fields.line(".b = {0},", operandWindow(right));
  fields.line(".c = (float *){0},", total.base);
  for (const auto &[field, number] : numbers)
    fields.line(".{0} = {1},", field, frame.scalars(number));
  fields.line(".a_scratch = (float *){0}, .b_scratch = (float *){1}, .kept = {2}", leftScratch,
              packing.floats, packing.kept);
  return fields;
}

/// Dot products sum in another order, so only shapes may decide this.
Sym ProductEmitter::usesDots(const Op &product, bool leftIsThin) const {
  if (isTransposed(product.operands[0]) || !isTransposed(product.operands[1]))
    return 0;
  const Sym lines = product.operands[2]->type.valid[leftIsThin ? 0 : 1];
  return logicalAnd(lessOrEqual(lines, blocking.thinLines), lessOrEqual(ShortestDot, depthOf(product)));
}

void ProductEmitter::emit(const Op &product) {
  Code call;
  call.block("const struct product product =", describe(product), ";");
  const bool leftIsThin = product.operands[2]->type.shape[1].range().high > blocking.thinLines;
  const Sym dots = usesDots(product, leftIsThin);
  if (dots != 0) {
    call.line("if ({0})", frame.scalars(dots));
    call.line("  multiply_by_dots(&product, {0}, dot_{1});", int{leftIsThin},
              nameOf(frame.homeOf(product.operands[leftIsThin ? 1 : 0]).dtype));
  }
  if (dots != 1) {
    call.line("{0}ptoc_matmul(&product);", dots == 0 ? "" : "else\n  ");
    kinds.any = true;
    kinds.integer |= !isFloat(product.operands[2]->type.dtype);
    kinds.transposed |= isTransposed(product.operands[0]) || isTransposed(product.operands[1]);
  }
  frame.scalars.code().block("", call);
}

} // namespace ptoc::host
