// Writes a block as a C function. The host has no passes of its own: this is all of its lowering.
//
//   for $trip start=$begin stop=$end {       for (i64 trip = begin; trip < end; ++trip) {
//     %0 = load %x offset=2048*$trip           for (i64 c = 0, n = LANES; c + n <= 2048; c += n) {
//     %1 = exp %0                       =>       const vf v1 = load_f32(x + 2048 * trip + c, n);
//     store %1, %y offset=2048*$trip             const vf v2 = exp_f(v1);
//   }                                            store_f32(y + 2048 * trip + c, n, v2);
//                                              }
//                                            }
//
// This file writes control flow. Tile operations go to EmitRun.cpp, and matmuls to EmitProduct.cpp.
#include "Target/Host/Lower/EmitBlock.h"

#include "IR/OpViews.h"
#include "Target/Host/Image/Image.h"
#include "Target/Host/Lower/Cost.h"
#include "Target/Host/Lower/EmitRun.h"

namespace ptoc::host {
namespace {

/// Planning sweeps takes time quadratic in this.
constexpr size_t LongestRun = 512;
/// A block of the right operand must have room for some rows of this length.
constexpr int64_t WidestProduct = 4096;

void requireLegal(const Op &op) {
  using enum OpKind;
  const auto need = [&](bool holds, const char *reason) {
    if (!holds)
      throw Error(diagnose(op.location, ErrorCode::IllegalBlock,
                           text("in a host block, '{0}' {1}", op.info().spelling, reason)));
  };
  constexpr OpKind Others[] = {For,    If,     Let,        Alloc,       LoadScalar, Variable,
                               Full,   Iota,   Load,       LoadIndexed, Store,      StoreIndexed,
                               Reduce, Assign, MatmulInto, Cumsum,      Sort,       Instr};
  need(op.has(trait::Elementwise) || llvm::is_contained(Others, op.kind), "cannot be used");
  if (op.result && op.kind != Alloc)
    need(op.result->type.rank() == 2 && !op.result->type.isBuffer(), "must give a tile of two axes");
  if (op.kind == MatmulInto) {
    const DType dtype = op.operands[0]->type.dtype;
    need(op.operands[2]->type.shape[1].range().high <= WidestProduct, "has too many columns");
    need(isFloat(dtype) || dtype == DType::I8, "takes only floats or i8");
    need(op.operands[0] != op.operands[2] && op.operands[1] != op.operands[2],
         "cannot change its own operand");
  }
}

class BlockEmitter {
public:
  BlockEmitter(const Function &block, const CpuLevel &cpu, Kinds &kinds)
      : frame(block, cpu), scalars(frame.scalars), products(block, frame, kinds.products),
        groupedKinds(kinds.grouped) {
    scalars.code().line("u64 trips = 0;");
    emit(block.body);
    if (frame.mayStream()) {
      scalars.code().line("if (task->stream_bytes < __INT64_MAX__)");
      scalars.code().line("  finish_streaming();");
    }
  }

  Code body() { return scalars.leave(); }
  int64_t scratchBytes() const { return frame.scratchBytes(); }

private:
  void emit(const Region &region) {
    const int64_t mark = frame.mark();
    std::vector<const Op *> run;
    for (size_t i = 0; i < region.size(); ++i) {
      const Op *op = region[i];
      if (endsRun(*op) || run.size() == LongestRun)
        emitRun(std::exchange(run, {}), frame);
      if (op->kind == OpKind::MatmulInto)
        products.emit(*op, i + 1 < region.size() && products.canStore(*op, *region[i + 1]) ? region[++i]
                                                                                           : nullptr);
      else if (!emitStatement(*op) && !(op->result && isRecomputed(op->result, frame.uses)))
        run.push_back(op);
    }
    emitRun(run, frame);
    frame.release(mark);
  }

  bool endsRun(const Op &op) const {
    return !op.regions.empty() || op.kind == OpKind::MatmulInto || op.kind == OpKind::Sort ||
           op.kind == OpKind::Instr ||
           (op.kind == OpKind::LoadScalar && frame.uses.isWritten(op.operands[0]));
  }

  /// False for an operation that belongs in a sweep.
  bool emitStatement(const Op &op) {
    switch (op.kind) {
    case OpKind::For: loop(op); break;
    case OpKind::If: branch(op); break;
    case OpKind::Let: scalars.alias(*op.variable, LetOp(op).value()); break;
    case OpKind::LoadScalar: loadScalar(op); break;
    case OpKind::Alloc:
    case OpKind::Variable: frame.allocate(op.result); break;
    case OpKind::Sort: sort(op); break;
    case OpKind::Instr: emitGroupedProduct(op, frame, groupedKinds); break;
    default: return false;
    }
    return true;
  }

  void loop(const Op &op) {
    const std::string start = scalars(ForOp(op).start()), stop = scalars(ForOp(op).stop()),
                      step = scalars(ForOp(op).step());
    scalars.enter();
    const std::string index = scalars.define(*op.variable);
    scalars.code().line("RETURN_IF_STOPPED();");
    emit(op.body());
    const Code inner = scalars.leave();
    // A step that would overflow goes straight to the end.
    const char *advance =
        ForOp(op).step() == 1 ? "++{0}" : "{0} = (u64)({1} - {0}) > (u64){2} ? {0} + {2} : {1}";
    scalars.code().block(
        text("for (i64 {0} = {1}; {0} < {2}; {3})", index, start, stop, text(advance, index, stop, step)),
        inner);
  }

  void branch(const Op &op) {
    const std::string condition = scalars(IfOp(op).condition());
    std::vector<Code> arms;
    for (const Region &region : op.regions) {
      scalars.enter();
      emit(region);
      arms.push_back(scalars.leave());
    }
    scalars.code().block(text("if ({0})", condition), arms[0]);
    if (!arms[1].empty())
      scalars.code().block("else", arms[1]);
  }

  void sort(const Op &op) {
    const std::string call = text(
        "sort_lines((int *){0} + {1}, {2}, {3}, {4}, {5}, {6});", frame.address(op.operands[0]),
        scalars(SortOp(op).offset()), scalars(SortOp(op).lines()), scalars(SortOp(op).length()),
        scalars(SortOp(op).count()), int{SortOp(op).dtype() == DType::F32}, int{SortOp(op).descending()});
    scalars.code().line("{0}", call);
  }

  void loadScalar(const Op &op) {
    const llvm::StringRef dtype = nameOf(LoadScalarOp(op).dtype());
    scalars.bind(*op.variable, text("(({0}_t *){1})[{2}]{3}", dtype, frame.address(op.operands[0]),
                                    scalars(LoadScalarOp(op).offset()),
                                    LoadScalarOp(op).dtype() == DType::Bool ? " != 0" : ""));
  }

  Frame frame;
  Scopes &scalars;
  ProductEmitter products;
  GroupedKinds &groupedKinds;
};

Code costFunction(const Function &block, const CpuLevel &cpu) {
  Scopes scalars;
  bindScalarParameters(block, scalars);
  const std::string cost = scalars(tripCost(block, cpu));
  scalars.code().line("return {0};", cost);
  return scalars.leave();
}

} // namespace

BlockSource emitBlock(const Function &block, size_t index, const CpuLevel &cpu, Kinds &kinds) {
  walk(block.body, requireLegal);
  BlockEmitter emitter(block, cpu, kinds);
  Code file;
  file.line("// Block {0}, generated by ptoc for {1}.\n", sanitized(block.name), cpu.name);
  file.line("#include \"ptoc_block.h\"\n");
  file.block(text("EXPORT void {0}(const struct task *task)", runSymbol(index)), emitter.body());
  file.line("");
  file.block(text("EXPORT i64 {0}(const i64 *scalars)", costSymbol(index)), costFunction(block, cpu));
  return {file.str(), emitter.scratchBytes()};
}

} // namespace ptoc::host
