#include "Target/Host/Lower/EmitSweep.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Expressions.h"
#include "Target/Host/Lower/Steps.h"

namespace ptoc::host {
namespace {

/// Shorter rows would leave too many cache lines half written.
constexpr int64_t ShortestStreamedRowBytes = 256;
/// Floats along a longer row are summed in runs of this many, so that no total drifts.
constexpr int64_t SummedRun = 2048;
/// A reduction across rows of up to this many vectors keeps its totals in registers.
constexpr int64_t MostHeldVectors = 4;
/// Each way is another copy of the steps to compile, so longer sweeps get fewer. These count operations.
constexpr size_t LongestInMostWays = 16, LongestInTwoWays = 48;
/// The processor fetches ahead only along runs of more bytes than this. Shorter rows are fetched this many
/// rows early.
constexpr int64_t LongestFetchedRowBytes = 1024, RowsAhead = 8;

/// Whether ptoc_functions.h can compute `op` for several vectors at once.
bool hasWays(const Op &op) { return llvm::is_contained({OpKind::Exp, OpKind::Tanh, OpKind::Erf}, op.kind); }

/// Writes one sweep: a loop over rows `r`, around a loop over columns `c` that takes `n` lanes at a time.
class SweepEmitter {
public:
  SweepEmitter(const Sweep &sweep, const Prefetches &prefetches, Frame &frame)
      : ops(sweep.ops), domain(sweep.domain), lane(domain.laneAxis()), prefetches(prefetches), frame(frame),
        reductions(llvm::count_if(sweep.ops, [](const Op *op) { return op->kind == OpKind::Reduce; })) {}

  void emit(const Op &op) {
    switch (op.kind) {
    case OpKind::Load:
      return isTransposingLoad(op) ? transpose(op) : define(op, read(frame.accessedBy(op), op.result->type));
    case OpKind::LoadIndexed: return define(op, loadIndexed(op));
    case OpKind::Store: return isPaired(op) ? storePair(op) : store(op);
    case OpKind::StoreIndexed: return storeIndexed(op);
    case OpKind::Assign: return write(frame.homeOf(op.operands[1]), use(op.operands[0]), op.operands[1]);
    case OpKind::Reduce: return AxisOp(op).axis() == lane ? reduceAlongRows(op) : reduceAcrossRows(op);
    case OpKind::Cumsum:
      return define(op, AxisOp(op).axis() == lane ? scanAlongRows(op) : scanAcrossRows(op));
    case OpKind::Full:
    case OpKind::Iota: return define(op, generate(op));
    default: break;
    }
    std::vector<std::string> operands;
    for (const Value *operand : op.operands)
      operands.push_back(use(operand));
    if (!hasWays(op))
      return define(op, elementwiseExpression(op, operands));
    const std::string wide = freshVector();
    for (Steps *steps : {&whole, &tail})
      steps->addFunction(op.info().spelling, wide, operands[0]);
    define(op, fitted(op.result->type.dtype, wide));
  }

  void prefetch() {
    for (const Op *load : prefetches.loads) {
      Home next = frame.accessedBy(*load);
      next.offset = next.offset + load->result->type.shape[0] * next.strides[0];
      whole.add(text("prefetch({0} + c@);", rowPointer(next, next.strides[0])), vectorsPerLine(next));
    }
    for (const Op *store : prefetches.stores) {
      const Home home = frame.accessedBy(*store);
      whole.add(text("prefetch_to_write({0} + c@);", rowPointer(home, home.strides[0])),
                vectorsPerLine(home));
    }
  }

  Code finish() {
    const Sym cols = domain.cols();
    const std::string count = frame.scalars(cols);
    Code row = rowStart, nest = before;
    if (cols.range().high >= frame.cpu.lanes)
      row.append(loopOverVectors(count));
    if (!provablyDivisible(cols, frame.cpu.lanes)) {
      Code last;
      last.line("const i64 c = {0} & -LANES, n = {0} & (LANES - 1);", count);
      last.append(tail.spelled(1));
      row.block(text("if ({0} & (LANES - 1))", count), last);
    }
    row.append(rowEnd);
    if (!whole.empty())
      nest.block(text("for (i64 r = 0; r < {0}; ++r)", frame.scalars(domain.rows())), row);
    nest.append(after);
    if (!isUnrolled)
      return nest;
    Code scope; // For the totals.
    scope.block("", nest);
    return scope;
  }

private:
  int64_t vectorsPerLine(const Home &home) const {
    return std::max<int64_t>(1, CacheLine / (frame.cpu.lanes * sizeOf(home.dtype)));
  }

  /// Several ways pay in long rows, where the steps are long chains or the loop itself is much of the work.
  int64_t chooseWays() const {
    const bool reducesRows = llvm::any_of(
        ops, [&](const Op *op) { return op->kind == OpKind::Reduce && AxisOp(op).axis() == lane; });
    const bool hasChains = llvm::any_of(ops, [](const Op *op) { return hasWays(*op); });
    const int64_t vectors = domain.cols().range().high / frame.cpu.lanes;
    if (isUnrolled || vectors < (hasChains ? Steps::MostWays : 4 * Steps::MostWays) ||
        !(hasChains || reducesRows))
      return 1;
    if (ops.size() <= LongestInMostWays)
      return Steps::MostWays;
    return hasChains && ops.size() <= LongestInTwoWays ? 2 : 1;
  }

  /// Takes the whole vectors of a row. The ways change no sum's order.
  Code loopOverVectors(const std::string &count) const {
    const int64_t ways = chooseWays();
    Code loops, row;
    if (ways == 1 && runEnd.empty()) {
      row.block(text("{0} (i64 c = 0, n = LANES; c + n <= {1}; c += n)", isUnrolled ? "for_unrolled" : "for",
                     count),
                whole.spelled(1));
      return row;
    }
    const std::string end = runEnd.empty() ? count : "end";
    if (!runEnd.empty())
      loops.line("const i64 end = scalar_min({0}, c + {1});", count, SummedRun);
    if (ways > 1)
      loops.block(text("for (; c + {0} * n <= {1}; c += {0} * n)", ways, end), whole.spelled(ways));
    if (ways == 1 || !provablyLess(floorMod(domain.cols(), ways * frame.cpu.lanes), frame.cpu.lanes))
      loops.block(text("for_rolled (; c + n <= {0}; c += n)", end), whole.spelled(1));
    loops.append(runEnd);
    row.block(text("for (i64 c = 0, n = LANES; c + n <= {0};)", count), loops);
    return row;
  }

  template <typename... Args>
  void step(const char *format, const Args &...args) {
    whole.add(text(format, args...));
    tail.add(text(format, args...));
  }
  std::string fresh(char stem) { return stem + std::to_string(names++); }
  std::string freshVector() { return fresh('v') + Steps::Way; }

  std::string name(DType dtype, const std::string &expression) {
    std::string vector = freshVector();
    step("const v{0} {1} = {2};", kindOf(dtype), vector, expression);
    return vector;
  }

  void define(const Op &op, const std::string &expression) {
    const std::string vector = registers[op.result] = name(op.result->type.dtype, expression);
    if (frame.isAllocated(op.result))
      write(frame.homeOf(op.result), vector, nullptr);
  }

  std::string use(const Value *value) {
    if (const auto known = registers.find(value); known != registers.end())
      return known->second;
    const bool isInMemory = frame.isAllocated(value) || value->definer->kind == OpKind::Load;
    const std::string expression =
        isInMemory ? read(frame.homeOf(value), value->type) : generate(*value->definer);
    return registers[value] = name(value->type.dtype, expression);
  }

  std::string generate(const Op &op) {
    const Type &type = op.result->type;
    if (op.kind == OpKind::Full)
      return perRow(type.dtype, splatExpression(type.dtype, frame.scalars(FullOp(op).value())));
    const int axis = AxisOp(op).axis();
    const std::string start = frame.scalars(IotaOp(op).start());
    if (type.shape[axis] == 1 || axis != lane)
      return splatExpression(type.dtype, type.shape[axis] == 1 ? start : start + " + r");
    return text("{0} + CONVERT(lane_numbers(), v{1})", splatExpression(type.dtype, start + " + c@"),
                kindOf(type.dtype));
  }

  std::string perRow(DType dtype, const std::string &expression) {
    std::string vector = fresh('v');
    rowStart.line("const v{0} {1} = {2};", kindOf(dtype), vector, expression);
    return vector;
  }

  std::string rowPointer(const Home &home, Sym rowStride) {
    std::string pointer = fresh('p'), start = frame.pointer(home);
    if (rowStride != 0 && domain.rows() != 1)
      start += " + r * " + frame.scalars(rowStride);
    rowStart.line("{0}_t *const {1} = {2};", nameOf(home.dtype), pointer, start);
    return pointer;
  }

  /// 0 where the tile is stretched, or where only one element is visited.
  Sym strideOf(const Home &home, const Type &type, int axis) const {
    return type.shape[axis] == 1 || domain.extent[axis] == 1 ? 0 : home.strides[axis];
  }

  /// Whether the rows of `home` span some cache lines each, but too few for the processor to fetch ahead.
  bool hasShortRows(const Home &home) const {
    const int64_t bytes = domain.cols().constant().value_or(0) * sizeOf(home.dtype);
    return !home.isScratch && lane == 1 && home.strides[1] == 1 &&
           domain.rows().range().high >= 4 * RowsAhead && bytes >= 2 * CacheLine &&
           bytes <= LongestFetchedRowBytes;
  }

  /// Where the `row` of a gather or a scatter is not next to the last, this fetches a later one.
  void fetchIndexedRow(const Op &op, const Home &home, const std::string &row) {
    const Value *index = op.operands[1];
    if (!hasShortRows(home) || !frame.uses.isReadInPlace(index) || index->type.shape[0] == 1)
      return;
    const Home indices = frame.homeOf(index);
    const std::string first = frame.pointer(indices), rows = frame.scalars(domain.rows());
    const std::string later = text("({0})[scalar_min(r + {1}, {2} - 1) * {3}]", first, RowsAhead, rows,
                                   frame.scalars(indices.strides[0]));
    fetchRow(home, text("{0} + (i64){1} * {2}", row, later, frame.scalars(IndexedOp(op).step())));
  }

  void fetchRow(const Home &home, const std::string &row) {
    rowStart.line("prefetch_row({0}, {1});", row, *domain.cols().constant() * sizeOf(home.dtype));
  }

  std::string read(const Home &home, const Type &type) {
    const std::string pointer = rowPointer(home, strideOf(home, type, 1 - lane));
    const Sym stride = strideOf(home, type, lane);
    if (const Sym pitch = strideOf(home, type, 0);
        stride == 1 && hasShortRows(home) && provablyLessOrEqual(2 * domain.cols(), pitch))
      fetchRow(home, text("{0} + {1} * {2}", pointer, RowsAhead, frame.scalars(pitch)));
    // A masked load is slow. The lanes past a short row do no harm, as long as later rows cover them.
    if (const std::optional<int64_t> pitch = strideOf(home, type, 1 - lane).constant();
        stride == 1 && !home.isScratch && pitch > 0 && domain.cols().range().high < frame.cpu.lanes)
      return text("r + {0} < {1} ? {2} : {3}", ceilDiv(frame.cpu.lanes, *pitch), frame.scalars(domain.rows()),
                  loadExpression(home.dtype, pointer, stride, "LANES"),
                  loadExpression(home.dtype, pointer, stride, "n"));
    if (stride != 0)
      return loadExpression(home.dtype, pointer, stride, home.isScratch && stride == 1 ? "LANES" : "n");
    // A lone element is not stretched, so an earlier step of this very sweep may write it.
    const std::string element = text("broadcast_{0}({1})", nameOf(home.dtype), pointer);
    return domain.cols() == 1 ? element : perRow(type.dtype, element);
  }

  std::string loadExpression(DType dtype, const std::string &row, Sym stride, const std::string &lanes) {
    return text(stride == 1 ? "load_{0}({1} + c@, {3})" : "load_strided_{0}({1} + c@ * {2}, {2}, {3})",
                nameOf(dtype), row, frame.scalars(stride), lanes);
  }

  std::string storeStatement(const Home &home, const std::string &row, const std::string &vector) {
    const bool isPadded = home.isScratch && home.strides[lane] == 1;
    const Sym stride = domain.cols() == 1 && !isPadded ? 0 : home.strides[lane];
    return text(stride == 1 ? "store_{0}({1} + c@, {3}, {4});"
                            : "store_strided_{0}({1} + c@ * {2}, {2}, {3}, {4});",
                nameOf(home.dtype), row, frame.scalars(stride), isPadded ? "LANES" : "n", vector);
  }

  /// `storage` is the buffer or variable that changes, if any.
  void write(const Home &home, const std::string &vector, const Value *storage) {
    step("{0}", storeStatement(home, rowPointer(home, home.strides[1 - lane]), vector));
    registers.erase(storage);
  }

  void store(const Op &op) {
    const Home home = frame.accessedBy(op);
    const Value *buffer = op.operands[1];
    const std::string vector = use(op.operands[0]);
    const bool mayStream = !buffer->definer && !frame.uses.isRead(buffer) && home.strides[lane] == 1 &&
                           domain.cols().range().high >= ShortestStreamedRowBytes / sizeOf(home.dtype);
    if (!mayStream || llvm::is_contained(prefetches.stores, &op))
      return write(home, vector, buffer);
    const std::string row = rowPointer(home, home.strides[1 - lane]), streams = fresh('z');
    const std::string rowBytes = frame.scalars(domain.cols() * sizeOf(home.dtype));
    rowStart.line("const int {0} = {1} && can_stream({2}, {3}, {4});", streams, frame.streamCondition(buffer),
                  row, rowBytes, frame.scalars(home.strides[1 - lane] * sizeOf(home.dtype)));
    step("stream_{0}({1} + c@, n, {2}, {3});", nameOf(home.dtype), row, streams, vector);
  }

  /// The other store, if two alone touch a buffer in this sweep, and fill its even and its odd elements.
  const Op *partnerOf(const Op &store) const {
    const Value *buffer = store.operands[1];
    const auto touches = [&](const Op *op) {
      return op != &store && llvm::any_of(op->operands, [&](const Value *operand) {
               return operand == buffer ||
                      (operand->definer && llvm::is_contained(operand->definer->operands, buffer));
             });
    };
    const auto *other = llvm::find_if(ops, touches);
    if (other == ops.end() || (*other)->kind != OpKind::Store || llvm::count_if(ops, touches) != 1)
      return nullptr;
    const Home own = frame.accessedBy(store), others = frame.accessedBy(**other);
    const Sym gap = others.offset - own.offset;
    return own.dtype == others.dtype && own.strides == others.strides && (gap == 1 || gap == -1) ? *other
                                                                                                 : nullptr;
  }

  /// The planner has seen to it that such stores do not overlap.
  bool isPaired(const Op &store) const {
    return StridedOp(store).strides()[lane] == 2 && domain.cols() != 1 &&
           workingType(store.operands[0]->type.dtype) != DType::I64 && partnerOf(store);
  }

  void storePair(const Op &op) {
    const Op &other = *partnerOf(op);
    const std::string own = held[&op] = use(op.operands[0]);
    if (!held.contains(&other))
      return;
    const bool isEven = StridedOp(other).offset() - StridedOp(op).offset() == 1;
    const Home home = frame.accessedBy(isEven ? op : other);
    step("store_pairs_{0}({1} + 2 * c@, n, {2}, {3});", nameOf(home.dtype),
         rowPointer(home, home.strides[1 - lane]), isEven ? own : held[&other], isEven ? held[&other] : own);
  }

  /// The arguments that `gather_*` and `scatter_*` start with.
  std::string indexedLanes(const Op &op, const std::string &row, Sym stride) {
    const std::string index = name(DType::I64, text("CONVERT({0}, vl)", use(op.operands[1])));
    const std::string skips =
        IndexedOp(op).skip() ? text("eq_l({0}, splat_l({1}))", index, frame.scalars(*IndexedOp(op).skip()))
                             : "splat_b(0)";
    const std::string step = frame.scalars(IndexedOp(op).step());
    return text("{0} + c@ * {1}, {1}, {2}, {3}, {4}, n", row, frame.scalars(stride), index, step, skips);
  }

  /// For an index that is the same along a row: that row's address, and whether it is to be accessed.
  std::pair<std::string, std::string> indexedRow(const Op &op, const std::string &row) {
    const std::string index = use(op.operands[1]) + "[0]";
    return {text("{0} + (i64){1} * {2}", row, index, frame.scalars(IndexedOp(op).step())),
            IndexedOp(op).skip() ? text("{0} != {1}", index, frame.scalars(*IndexedOp(op).skip())) : "1"};
  }

  bool indexesWholeRows(const Op &op, Sym stride) const {
    return op.operands[1]->type.shape[lane] == 1 && stride == 1;
  }

  std::string loadIndexed(const Op &op) {
    const Home home = frame.accessedBy(op);
    const std::string row = rowPointer(home, strideOf(home, op.result->type, 1 - lane));
    const Sym stride = strideOf(home, op.result->type, lane);
    if (!indexesWholeRows(op, stride))
      return text("gather_{0}({1})", nameOf(home.dtype), indexedLanes(op, row, stride));
    fetchIndexedRow(op, home, row);
    const auto [address, isWanted] = indexedRow(op, row);
    return text("{0} ? {1} : splat_{2}(0)", isWanted, loadExpression(home.dtype, address, stride, "n"),
                kindOf(home.dtype));
  }

  void storeIndexed(const Op &op) {
    const Home home = frame.accessedBy(op);
    const std::string row = rowPointer(home, home.strides[1 - lane]);
    const Sym stride = home.strides[lane];
    std::string vector = use(op.operands[0]);
    if (!indexesWholeRows(op, stride))
      return step("scatter_{0}({1}, {2}, {3});", nameOf(home.dtype), indexedLanes(op, row, stride),
                  int{IndexedOp(op).add()}, vector);
    fetchIndexedRow(op, home, row);
    const auto [address, isWanted] = indexedRow(op, row);
    if (IndexedOp(op).add())
      vector = fitted(home.dtype, text("add_{0}({1}, {2})", kindOf(home.dtype),
                                       loadExpression(home.dtype, address, stride, "n"), vector));
    const std::string statement = storeStatement(home, address, vector);
    const std::string copy = IndexedOp(op).add() ? "" : copyStatement(op.operands[0], address);
    whole.add(text("if ({0}) {1}", isWanted, copy.empty() ? statement : copy));
    tail.add(text("if ({0}) {1}", isWanted, statement));
  }

  /// Stores a whole vector of `value` without widening it, if it lies in a buffer. Else empty.
  std::string copyStatement(const Value *value, const std::string &row) {
    const Type &type = value->type;
    if (!frame.uses.isReadInPlace(value) || type.dtype == DType::Bool ||
        strideOf(frame.homeOf(value), type, lane) != 1)
      return "";
    const Home from = frame.homeOf(value);
    return text("*(unaligned_{0} *)({1} + c@) = *(unaligned_{0} *)({2} + c@);", nameOf(type.dtype), row,
                rowPointer(from, strideOf(from, type, 1 - lane)));
  }

  bool sumsInRuns(const Op &op) const {
    return isFloat(op.result->type.dtype) && domain.cols().range().high > 2 * SummedRun;
  }

  /// A new vector, into which `totals` are emptied after each run.
  std::string totalOfRuns(llvm::ArrayRef<std::string> totals) {
    std::string earlier = fresh('t');
    rowStart.line("vf {0} = splat_f(0);", earlier);
    runEnd.line("{0} += {1};", earlier, llvm::join(totals, " + "));
    runEnd.line("{0} = splat_f(0);", llvm::join(totals, " = "));
    return earlier;
  }

  /// Consecutive vectors go to different totals, so that no step waits for the one before. Passing the
  /// totals round does that without unrolling. Several reductions fill one another's waits, and need fewer.
  /// An expensive operation fills them all.
  void reduceAlongRows(const Op &op) {
    const auto [combine, identity] = reducerOf(op);
    const llvm::StringRef kind = kindOf(op.result->type.dtype);
    const int64_t vectors = domain.cols().range().high / frame.cpu.lanes;
    const bool isBusy = llvm::any_of(ops, [](const Op *each) { return each->has(trait::Expensive); });
    std::vector<std::string> totals(isBusy || vectors < 16 ? 1 : vectors >= 32 && reductions == 1 ? 4 : 2);
    for (std::string &total : totals)
      rowStart.line("v{0} {1} = {2};", kind, total = fresh('t'), identity);

    const std::string vector = use(op.operands[0]), next = freshVector();
    std::string passing = text("const v{0} {1} = {2}({3}, {4});", kind, next, combine, vector, totals[0]);
    for (size_t i = 0; i < totals.size(); ++i)
      passing += text(" {0} = {1};", totals[i], i + 1 < totals.size() ? totals[i + 1] : next);
    whole.add(passing);
    tail.add(text("{0} = {1}(where_{2}(first_lanes(n), {3}, {4}), {0});", totals[0], combine, kind, vector,
                  identity));

    for (size_t half = totals.size() / 2; half > 0; half /= 2)
      for (size_t i = 0; i < half; ++i)
        rowEnd.line("{0} = {1}({0}, {2});", totals[i], combine, totals[i + half]);
    if (ReductionOp(op).reduction() == Reduction::Sum && sumsInRuns(op))
      rowEnd.line("{0} += {1};", totals[0], totalOfRuns(totals));
    const Home home = frame.homeOf(op.result);
    rowEnd.line("store_{0}({1} + r * LANES, LANES, {2});", nameOf(home.dtype), frame.pointer(home),
                totals[0]);
    after.line("fold_{0}((v{1} *){2}, {3});", combine, kind, home.base, frame.scalars(domain.rows()));
  }

  bool hasFewVectors() const {
    return domain.cols().isConstant() && domain.cols().constant() <= MostHeldVectors * frame.cpu.lanes;
  }

  /// Through memory, each short row would wait for the one before.
  void reduceInRegisters(const Op &op, const Home &home) {
    const auto [combine, identity] = reducerOf(op);
    const std::string totals = fresh('t'), cols = frame.scalars(domain.cols());
    const std::string each = text("for_unrolled (i64 c = 0; c < {0}; c += LANES)", cols);
    isUnrolled = true;
    before.line("v{0} {1}[{2}];", kindOf(op.result->type.dtype), totals, MostHeldVectors);
    before.line("{0} {1}[c / LANES] = {2};", each, totals, identity);
    step("{0}[c / LANES] = {1}({2}, {0}[c / LANES]);", totals, combine, use(op.operands[0]));
    after.line("{0} store_{1}({2} + c, LANES, {3}[c / LANES]);", each, nameOf(home.dtype),
               frame.pointer(home), totals);
  }

  void reduceAcrossRows(const Op &op) {
    const auto [combine, identity] = reducerOf(op);
    const Home home = frame.homeOf(op.result);
    if (hasFewVectors())
      return reduceInRegisters(op, home);
    const std::string row = rowPointer(home, 0), total = loadExpression(home.dtype, row, 1, "LANES");
    step("{0}",
         storeStatement(home, row,
                        text("{0}({1}, r == 0 ? {2} : {3})", combine, use(op.operands[0]), identity, total)));
  }

  std::string scanAlongRows(const Op &op) {
    const llvm::StringRef kind = kindOf(op.result->type.dtype);
    const std::string carry = fresh('t');
    rowStart.line("v{0} {1} = splat_{0}(0);", kind, carry);
    const std::string sums = text("scan_{0}({1}, &{2})", kind, use(op.operands[0]), carry);
    return sumsInRuns(op) ? sums + " + " + totalOfRuns(carry) : sums;
  }

  /// The row before is read back from the result.
  std::string scanAcrossRows(const Op &op) {
    Home above = frame.homeOf(op.result);
    const Sym stride = above.strides[1 - lane];
    above.offset = -stride;
    return text("r == 0 ? {0} : {0} + {1}", use(op.operands[0]),
                loadExpression(above.dtype, rowPointer(above, stride), 1, "LANES"));
  }

  void transpose(const Op &load) {
    const Home from = frame.accessedBy(load), to = frame.homeOf(load.result);
    const std::string window = frame.window(from, true, text("copy_{0}", nameOf(from.dtype)));
    const std::string stride = frame.scalars(to.strides[0]), rows = frame.scalars(domain.rows());
    before.line("copy_transposed((float *){0}, {1}, &(struct window){2}, 0, 0, {3}, {4}, 1);", to.base,
                stride, window, rows, frame.scalars(domain.cols()));
  }

  llvm::ArrayRef<const Op *> ops;
  const Domain &domain;
  const int lane;
  const Prefetches &prefetches;
  Frame &frame;
  const int64_t reductions;
  Code before, rowStart, runEnd, rowEnd, after;
  Steps whole, tail; ///< For full vectors, and for the last, partial one.
  llvm::DenseMap<const Value *, std::string> registers;
  int names = 0;
  bool isUnrolled = false;
  llvm::DenseMap<const Op *, std::string> held; ///< The values of paired stores.
};

} // namespace

Code emitSweep(const Sweep &sweep, const Prefetches &prefetches, Frame &frame) {
  SweepEmitter emitter(sweep, prefetches, frame);
  if (&sweep == prefetches.issuer)
    emitter.prefetch();
  for (const Op *op : sweep.ops)
    emitter.emit(*op);
  return emitter.finish();
}

} // namespace ptoc::host
