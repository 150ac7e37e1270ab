#include "Target/Host/Lower/Frame.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Expressions.h"

namespace ptoc::host {
namespace {

constexpr int64_t LargestReservation = int64_t{1} << 36;

int64_t constantSize(const Value &value, Sym size) {
  if (size.constant() && *size.constant() <= LargestReservation)
    return *size.constant();
  throw Error(diagnose(value.definer->location, ErrorCode::IllegalBlock,
                       "a host block cannot keep " + value.type.str() + " in its scratch"));
}

} // namespace

void bindScalarParameters(const Function &block, Scopes &scopes) {
  size_t index = 0;
  for (const Parameter &parameter : block.parametersBeforeTrips())
    if (!parameter.buffer)
      scopes.bind(parameter.scalar, text("scalars[{0}]", index++));
}

Frame::Frame(const Function &block, const CpuLevel &cpu) : cpu(cpu), uses(block) {
  Code &code = scalars.code();
  code.line("char *const scratch = task->scratch;");
  for (const Parameter &parameter : block.parameters)
    if (parameter.buffer) {
      const size_t index = parameterIndex.size();
      parameterIndex[parameter.buffer] = index;
      buffers[parameter.buffer] = text("b{0}_{1}", index, sanitized(parameter.name));
      code.line("char *const {0} = task->buffers[{1}];", address(parameter.buffer), index);
    }
  code.line("const i64 *const scalars = task->scalars;");
  bindScalarParameters(block, scalars);
  scalars.bind(block.firstTrip(), "task->begin");
  scalars.bind(block.endOfTrips(), "task->end");
}

std::string Frame::reserve(int64_t bytes) {
  const int64_t start = top;
  // An odd number of lines, so that equal tiles do not compete for the same sets of the cache.
  top += (ceilDiv(bytes, CacheLine) | 1) * CacheLine;
  peak = std::max(peak, top);
  return text("(scratch + {0})", start);
}

void Frame::allocate(const Value *value) {
  if (value->type.isBuffer())
    buffers[value] = reserve(constantSize(*value, value->type.bytes()));
  else
    homes.try_emplace(value, layOut(value));
}

Home Frame::layOut(const Value *tile) {
  const Type &type = tile->type;
  const Op &op = *tile->definer;
  const DType dtype = workingType(type.dtype);
  const auto home = [&](Sym elements, Sym rowStride) {
    return Home{reserve(constantSize(*tile, elements * sizeOf(dtype))), dtype, 0, {rowStride, 1}, true};
  };
  const auto padded = [&](Sym size) { return ceilDiv(size, cpu.lanes) * cpu.lanes; };

  Sym rows = type.shape[0];
  if (op.kind == OpKind::Reduce && AxisOp(op).axis() == 1)
    return home(rows * cpu.lanes, 1); // A vector for each row, until they are folded.
  if (isTransposingLoad(op))
    rows = padded(rows);
  else if (type.shape[1] == 1 && !uses.isProduct(tile))
    return home(padded(rows), 1);

  const int64_t cols = constantSize(*tile, padded(type.shape[1]));
  const int64_t skew = cols % 256 == 0 ? cpu.lanes : 0;
  // A generous capacity must not spread short rows over the cache.
  return home(rows * (cols + skew), (cols > 256 ? padded(type.valid[1]) : cols) + skew);
}

Home Frame::homeOf(const Value *tile) const {
  return isAllocated(tile) ? homes.at(tile) : accessedBy(*tile->definer);
}

Home Frame::accessedBy(const Op &op) const {
  const Value *buffer = op.result ? op.operands.front() : op.operands.back();
  const Value *tile = op.result ? op.result : op.operands.front();
  const llvm::ArrayRef<Sym> strides = StridedOp(op).strides();
  return {address(buffer), tile->type.dtype, StridedOp(op).offset(), {strides[0], strides[1]}, false};
}

std::string Frame::pointer(const Home &home) {
  const std::string start = text("({0}_t *){1}", nameOf(home.dtype), home.base);
  return home.offset == 0 ? start : text("{0} + {1}", start, scalars(home.offset));
}

std::string Frame::window(const Home &home, bool isTransposed, const std::string &copy) {
  const bool isPlain = sizeOf(home.dtype) == 4 && llvm::StringRef(copy).starts_with("copy_");
  const std::string data = pointer(home), rowStride = scalars(home.strides[0]),
                    colStride = scalars(home.strides[1]);
  return "{" +
         text("(char *)({0}), {1}, {2}, {3}, .is_transposed = {4}, .is_plain = {5}, {6}", data, rowStride,
              colStride, sizeOf(home.dtype), int{isTransposed}, int{isPlain}, copy) +
         "}";
}

std::string Frame::streamCondition(const Value *buffer) {
  streams = true;
  return text("task->buffer_bytes[{0}] >= task->stream_bytes", parameterIndex.at(buffer));
}

} // namespace ptoc::host
