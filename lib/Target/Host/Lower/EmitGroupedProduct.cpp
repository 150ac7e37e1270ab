#include "Target/Host/Lower/EmitGroupedProduct.h"

#include "Target/Host/Passes/Codes.h"

namespace ptoc::host {
namespace {

/// Graph text can say anything.
bool isWellFormed(const Op &op, const Frame &frame) {
  const auto number = [&](const attr::Constant &key) { return op.get(key).value_or(INT32_MIN); };
  const int64_t group = number(grouped::group), span = number(grouped::span);
  if (op.get(grouped::op) != grouped::Name || op.operands.size() != 4 || !op.result || op.variable ||
      !op.get(grouped::pitch) || group <= 0 || group > INT32_MAX || group % GroupedLimits::Block != 0 ||
      span < 0 || span > group ||
      (span > 1 && (2 * span % GroupedLimits::Block != 0 || group % (2 * span) != 0)) ||
      number(grouped::flip) < 0 || number(grouped::flip) > (span ? 15 : 255) ||
      std::abs(number(grouped::offset)) > (span ? 128 : 0))
    return false;
  const auto liesInRows = [&](const Value *tile) {
    return !tile->type.isBuffer() && (frame.isAllocated(tile) || frame.uses.isReadInPlace(tile)) &&
           frame.homeOf(tile).strides[1] == 1;
  };
  if (!llvm::all_of(op.operands, liesInRows) || frame.isAllocated(op.operands[0]))
    return false;
  const auto dtypeOf = [&](int operand) { return frame.homeOf(op.operands[operand]).dtype; };
  const Type &result = op.result->type;
  return dtypeOf(0) == DType::I8 && dtypeOf(1) == DType::I8 && dtypeOf(2) == DType::F32 &&
         isFloat(dtypeOf(3)) && result.dtype == DType::F32 &&
         result.shape[0].range().high <= GroupedLimits::MostRows &&
         provablyDivisible(result.shape[1], GroupedLimits::Panel);
}

} // namespace

void emitGroupedProduct(const Op &op, Frame &frame, GroupedKinds &kinds) {
  if (!isWellFormed(op, frame))
    throw Error(diagnose(op.location, ErrorCode::IllegalBlock,
                         "in a host block, 'instr' can only be a well-formed \"multiply_groups\""));
  const int64_t group = *op.get(grouped::group), span = *op.get(grouped::span), flip = *op.get(grouped::flip),
                offset = *op.get(grouped::offset);
  const llvm::StringRef scale = nameOf(frame.homeOf(op.operands[3]).dtype);
  const std::string name =
      sanitized(text("ptoc_groups_{0}_{1}_{2}_{3}_{4}", group, span, flip, offset, scale));
  kinds[name] = text("#define MULTIPLY {0}\n#define GROUP {1}\n#define SPAN {2}\n#define FLIP {3}\n"
                     "#define OFFSET ({4})\n#define SCALE {5}\n#include \"ptoc_multiply_groups.h\"\n",
                     name, group, span, flip, offset, scale);

  frame.allocate(op.result);
  const int64_t mark = frame.mark();
  Code fields;
  const auto addWindow = [&](const char *field, const Value *tile) {
    const Home home = frame.homeOf(tile);
    const std::string pointer = frame.pointer(home);
    fields.line(".{0} = (void *)({1}), .{0}_stride = {2},", field, pointer, frame.scalars(home.strides[0]));
  };
  for (auto [field, tile] : llvm::zip(std::array{"a", "b", "a_scales", "b_scales"}, op.operands))
    addWindow(field, tile);
  addWindow("c", op.result);
  const std::pair<const char *, Sym> sizes[] = {{"rows", op.result->type.valid[0]},
                                                {"depth", op.operands[2]->type.valid[1] * group},
                                                {"a_pitch", *op.get(grouped::pitch)},
                                                {"cols", op.result->type.valid[1]}};
  for (const auto &[field, size] : sizes)
    fields.line(".{0} = {1},", field, frame.scalars(size));
  fields.line(".scratch = {0}", frame.reserve(GroupedLimits::ScratchBytes));
  frame.release(mark);
  frame.scalars.code().line("multiply_groups {0};", name);
  frame.scalars.code().block(text("{0}(&(struct grouped_product)", name), fields, ");");
}

} // namespace ptoc::host
