#include "Interpreter/Interpreter.h"

#include "Interpreter/Element.h"
#include "Interpreter/Lifetimes.h"
#include "Interpreter/Operations.h"
#include "Interpreter/StrictValid.h"
#include "Module/ControlProgram.h"

namespace ptoc::reference {
namespace {

class Interpreter {
public:
  Interpreter(const Function &kernel, Diagnostics *diagnostics)
      : kernel(kernel), lastUses(findLastUses(kernel)), values(kernel.valueCount()) {
    if (diagnostics)
      strictValid.emplace(*diagnostics);
  }

  void launch(llvm::ArrayRef<ReferenceArgument> arguments) {
    for (const auto &[parameter, argument] : llvm::zip_equal(kernel.parameters, arguments)) {
      if (parameter.buffer)
        values[parameter.buffer->id] =
            Tensor::wrap(layoutOf(parameter.buffer->type), argument.memory.data(), argument.memory.size());
      else
        bind(parameter.scalar, argument.word);
    }
    run(kernel.body);
  }

private:
  void run(const Region &region) {
    for (const Op *op : region) {
      try {
        run(*op);
      } catch (const Error &error) {
        if (op->kind == OpKind::Check || !op->regions.empty())
          throw;
        throw located(*op, error.diagnostic());
      }
      // A snapshot that is gone need not be copied when its buffer is written.
      if (const auto dead = lastUses.find(op); dead != lastUses.end())
        for (uint32_t id : dead->second)
          values[id].storage.reset();
    }
  }

  static Error located(const Op &op, const Diagnostic &fault) {
    return Error(
        diagnose(op.location, fault.code, "in '" + op.info().spelling.str() + "': " + fault.message));
  }

  void run(const Op &op) {
    if (!op.has(trait::TensorStage))
      throw located(op, {ErrorCode::InvalidGraph, "the reference runs only the Tensor Graph"});
    if (op.result)
      return define(op);
    switch (op.kind) {
    case OpKind::For: return loop(op);
    case OpKind::If: return run(op.regions[scalar(op.sym("cond")) ? 0 : 1]);
    case OpKind::Let: return bind(*op.variable, scalar(op.sym("value")));
    case OpKind::Scalar: return bind(*op.variable, element(op));
    case OpKind::Check: return check(op);
    case OpKind::Write: return write(op);
    case OpKind::Scatter: return writeIndexed(op);
    case OpKind::EndBatch: return;
    default: compilerBug("the reference has no meaning for it");
    }
  }

  void loop(const Op &op) {
    const int64_t stop = scalar(op.sym("stop")), step = scalar(op.sym("step"));
    if (step <= 0)
      throw located(op, {ErrorCode::InvalidGraph, "the step is " + std::to_string(step)});
    for (int64_t index = scalar(op.sym("start")); index < stop;) {
      bind(*op.variable, index);
      run(op.body());
      if (__builtin_add_overflow(index, step, &index))
        break;
    }
  }

  void check(const Op &op) const {
    if (scalar(op.sym("cond")))
      return;
    const Diagnostic at =
        diagnose(op.location, parseErrorCode(op.text("code")).value(), op.text("message").str());
    control::Check failed{0, at.code, at.message, {}, at.where, at.notes};
    RegisterFile registers;
    for (Sym argument : op.list("args")) {
      failed.arguments.push_back(registers.size());
      registers.push_back({.isFloat = argument.isFloat()});
    }
    throw control::failureOf(failed, registers, list(op, "args").data());
  }

  int64_t element(const Op &op) const {
    const Tensor &x = operand(op, 0);
    return load<int64_t>(x.dtype, x.window(list(op, "index"), Extents(x.rank(), 1)).data);
  }

  void define(const Op &op) {
    const Layout layout = layoutOf(op.result->type);
    llvm::SmallVector<const Tensor *, 3> operands;
    for (const Value *value : op.operands)
      operands.push_back(&values[value->id]);
    if (strictValid)
      strictValid->inspect(op, operands);
    Tensor &result = values[op.result->id];
    result = op.kind == OpKind::Alloc || isEmpty(layout.valid) ? Tensor::allocate(layout)
                                                               : compute(op, operands, layout);
    if (op.kind != OpKind::Alloc)
      result.storage->readers.insert(op.result->id);
  }

  Tensor compute(const Op &op, llvm::ArrayRef<const Tensor *> operands, const Layout &result) const {
    using enum OpKind;
    const auto axis = [&] { return static_cast<size_t>(op.integer("axis")); };
    switch (op.kind) {
    case Read: return broadcast(*operands[0], result);
    case View: return view(*operands[0], list(op, "offset"), result);
    case Reshape: return reshape(*operands[0], result);
    case Permute: return permute(*operands[0], list(op, "order"), result);
    case Broadcast: return broadcast(*operands[0], result);
    case Bitcast: return bitcast(*operands[0], result);
    case Concat: return concat(operands, axis(), result);
    case Gather: return gather(*operands[0], indexingOf(op), result);
    case Reduce: return reduce(op.text("kind"), *operands[0], axis(), result);
    case ArgReduce: return argReduce(op.text("kind"), *operands[0], axis(), result);
    case Cumsum: return cumsum(*operands[0], axis(), result);
    case Argsort: return argsort(*operands[0], axis(), op.flag("descending"), result);
    case Matmul: return matmul(*operands[0], *operands[1], result);
    case Iota: return iota(axis(), scalar(op.sym("start")), result);
    case Full: return constant(op.sym("value"), result);
    case Cast: return cast(*operands[0], parseRounding(op.text("mode")).value(), op.flag("saturate"), result);
    default: return elementwise(op.kind, operands, result);
    }
  }

  Tensor constant(Sym value, const Layout &result) const {
    require(value.isFloat() == isFloat(result.dtype), "the value is of another kind than the tensor");
    return value.isFloat() ? full(double{wordToFloat(scalar(value))}, result) : full(scalar(value), result);
  }

  void write(const Op &op) {
    const Extents offset = list(op, "offset"), extent = list(op, "extent");
    if (strictValid)
      strictValid->inspectWrite(op, operand(op, 0), operand(op, 1), offset, extent);
    if (isEmpty(extent))
      return;
    const Tensor target = detachedBuffer(op).window(offset, extent);
    copyElements(operand(op, 0).stretched(extent), target);
  }

  void writeIndexed(const Op &op) {
    const Extents shape = list(op, "shape"), extent = list(op, "extent");
    if (strictValid)
      strictValid->inspect(op, {&operand(op, 0), &operand(op, 1)});
    if (isEmpty(extent))
      return;
    const Tensor &buffer = detachedBuffer(op);
    const Tensor target = reshape(buffer, checked({buffer.dtype, shape, shape}));
    scatter(operand(op, 0), indexingOf(op), extent, op.flag("add"), target);
  }

  /// The buffer that `op` writes, once every live snapshot of it has a copy of its own valid region.
  const Tensor &detachedBuffer(const Op &op) {
    const Tensor &buffer = values[op.operands.back()->id];
    for (uint32_t id : std::exchange(buffer.storage->readers, llvm::SmallDenseSet<uint32_t>()))
      if (values[id].storage == buffer.storage)
        values[id] = values[id].clone();
    return buffer;
  }

  Indexing indexingOf(const Op &op) const {
    return {operand(op, 1), static_cast<size_t>(op.integer("axis")),
            op.find("skip") ? std::optional(op.integer("skip")) : std::nullopt};
  }

  static Layout checked(Layout layout) {
    require(layout.rank() > 0, "a tensor has no axes");
    for (const auto [size, valid] : llvm::zip_equal(layout.shape, layout.valid))
      if (valid < 0 || valid > size)
        throw Error(ErrorCode::InvalidGraph, "the valid extents " + describe(layout.valid) +
                                                 " do not fit the shape " + describe(layout.shape));
    return layout;
  }
  Layout layoutOf(const Type &type) const {
    return checked({type.dtype, scalars(type.shape), scalars(type.valid)});
  }

  const Tensor &operand(const Op &op, size_t position) const { return values[op.operands[position]->id]; }
  void bind(Sym variable, int64_t word) { variables[variable.identity()] = word; }
  int64_t scalar(Sym sym) const {
    return evaluate(sym, [this](Sym variable) { return variables.lookup(variable.identity()); });
  }
  Extents scalars(llvm::ArrayRef<Sym> syms) const {
    Extents words;
    for (Sym sym : syms)
      words.push_back(scalar(sym));
    return words;
  }
  Extents list(const Op &op, llvm::StringRef name) const { return scalars(op.list(name)); }

  const Function &kernel;
  const LastUses lastUses;
  std::vector<Tensor> values; ///< By id.
  llvm::DenseMap<const SymNode *, int64_t> variables;
  std::optional<StrictValid> strictValid;
};

} // namespace
} // namespace ptoc::reference

void ptoc::interpret(const Function &kernel, llvm::ArrayRef<ReferenceArgument> arguments,
                     Diagnostics *strictValid) {
  reference::Interpreter(kernel, strictValid).launch(arguments);
}
