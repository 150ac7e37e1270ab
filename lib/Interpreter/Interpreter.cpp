#include "IR/OpViews.h"
#include "Interpreter/Activation.h"
#include "Interpreter/Element.h"
#include "Interpreter/Noise.h"
#include "Runtime/Module/ControlProgram.h"
#include "Runtime/Module/Signature.h"

namespace ptoc::reference {
namespace {

Layout checked(Layout layout) {
  require(layout.rank() > 0, "a tensor has no axes");
  for (const auto [size, valid] : llvm::zip_equal(layout.shape, layout.valid))
    if (valid < 0 || valid > size)
      throw Error(ErrorCode::InvalidGraph, "the valid extents " + formatShape(layout.valid) +
                                               " do not fit the shape " + formatShape(layout.shape));
  return layout;
}

const LastUses &lastUsesIn(Launch &launch, const Function &function) {
  const auto [entry, isNew] = launch.lastUses.try_emplace(&function);
  if (isNew)
    entry->second = findLastUses(function);
  return entry->second;
}

} // namespace

Activation::Activation(Launch &launch, const Function &function)
    : launch(launch), lastUses(lastUsesIn(launch, function)), values(function.valueCount()) {}

void Activation::run(const Region &region) {
  for (const Op *op : region) {
    run(*op);
    releaseAfter(*op);
  }
}

void Activation::run(const Op &op) {
  try {
    execute(op);
  } catch (const Error &error) {
    const Diagnostic &fault = error.diagnostic();
    if (std::exchange(launch.isErrorLocated, true) || op.kind == OpKind::Check || op.kind == OpKind::Exchange)
      throw;
    throw Error(diagnose(op.location, fault.code, "in '" + op.info().spelling.str() + "': " + fault.message));
  }
}

/// A snapshot that is gone need not be copied when its buffer is written.
void Activation::releaseAfter(const Op &op) {
  if (const auto dead = lastUses.find(&op); dead != lastUses.end())
    for (uint32_t id : dead->second)
      values[id].storage.reset();
}

void Activation::execute(const Op &op) {
  if (!op.has(trait::TensorStage))
    return executeLowered(op);
  if (op.result)
    return define(op);
  switch (op.kind) {
  case OpKind::For: return loop(op);
  case OpKind::If: return run(op.regions[scalar(IfOp(op).condition()) ? 0 : 1]);
  case OpKind::Let: return bind(*op.variable, scalar(LetOp(op).value()));
  case OpKind::Element: return bind(*op.variable, element(op));
  case OpKind::Check: return check(op);
  case OpKind::Write: return write(op);
  case OpKind::Scatter: return writeIndexed(op);
  case OpKind::Print: return print(op);
  case OpKind::PrintTensor: return print(operand(op, 0));
  case OpKind::Exchange: return exchange(op);
  case OpKind::EndBatch: return;
  default: compilerBug("the reference has no meaning for it");
  }
}

void Activation::loop(const Op &op) {
  const int64_t start = scalar(ForOp(op).start()), stop = scalar(ForOp(op).stop()),
                step = scalar(ForOp(op).step());
  if (step <= 0)
    throw Error(ErrorCode::InvalidGraph, "the step is " + std::to_string(step));
  if (start >= stop)
    return;
  const uint64_t last = (static_cast<uint64_t>(stop) - start - 1) / step;
  const bool isBackwards = launch.settings.isWary && ForOp(op).independent();
  for (uint64_t trip = 0; trip <= last; ++trip) {
    if (launch.settings.onTrip)
      launch.settings.onTrip();
    bind(*op.variable, static_cast<int64_t>(start + (isBackwards ? last - trip : trip) * step));
    run(op.body());
  }
}

void Activation::check(const Op &op) const {
  if (scalar(CheckOp(op).condition()))
    return;
  const Diagnostic at =
      diagnose(op.location, parseErrorCode(CheckOp(op).code()).value(), CheckOp(op).message().str());
  control::Check failed{0, at.code, at.message, {}, at.where, at.notes};
  RegisterFile registers;
  for (Sym argument : CheckOp(op).args()) {
    failed.arguments.push_back(registers.size());
    registers.push_back({.isFloat = argument.isFloat()});
  }
  throw control::failureOf(failed, registers, scalars(CheckOp(op).args()).data());
}

void Activation::print(const Op &op) {
  std::vector<PrintedScalar> arguments;
  for (Sym argument : PrintOp(op).args())
    arguments.push_back({scalar(argument), argument.isFloat()});
  if (launch.printer.isHeard())
    launch.printer.write(PrintOp(op).text(), arguments);
}

void Activation::print(const Tensor &x) {
  const auto elementAt = [&](std::span<const int64_t> index) {
    return x.window({index.data(), index.size()}, Extents(x.rank(), 1)).data;
  };
  if (launch.printer.isHeard())
    launch.printer.write({x.dtype, llvm::ArrayRef(x.shape).vec(), llvm::ArrayRef(x.valid).vec(), elementAt});
}

void Activation::exchange(const Op &op) {
  const ExchangeOp exchange(op);
  if (!scalar(exchange.condition()))
    return;
  const auto bytesOf = [](const Tensor &buffer) {
    require(buffer.storage != nullptr, "its buffer has been freed");
    return std::span(buffer.data, buffer.denseBytes());
  };
  std::vector<int64_t> counts(op.operands.size() > 2 ? launch.settings.worldSize : 0);
  if (const std::span<std::byte> room = std::as_writable_bytes(std::span(counts)); !room.empty()) {
    require(bytesOf(operand(op, 1)).size() >= room.size(), "it lacks a count for each rank");
    std::copy_n(operand(op, 1).data, room.size(), room.data());
  }
  const Diagnostic at = diagnose(op.location, ErrorCode::RanksDisagree, exchange.message().str());
  const Collective collective{at.message, at.where, at.notes};
  const Extents arguments = scalars(exchange.args());
  launch.settings.exchange({&collective, arguments, bytesOf(operand(op, 0)), bytesOf(detachedBuffer(op)),
                            exchange.bytes(), scalar(exchange.offset()), scalar(exchange.step()),
                            scalar(exchange.count()), scalar(exchange.stop()), scalar(exchange.size()),
                            counts});
}

int64_t Activation::element(const Op &op) const {
  const Tensor &x = operand(op, 0);
  return load<int64_t>(x.dtype, x.window(scalars(ElementOp(op).index()), Extents(x.rank(), 1)).data);
}

void Activation::define(const Op &op) {
  const Layout layout = layoutOf(op.result->type);
  llvm::SmallVector<const Tensor *, 3> operands;
  for (const Value *value : op.operands)
    operands.push_back(&values[value->id]);
  if (launch.strictValid)
    launch.strictValid->inspect(op, operands);
  Tensor &result = values[op.result->id];
  if (op.kind == OpKind::Alloc) {
    result = allocate(layout, AllocOp(op).zero());
    result.storage->isPrivate = launch.memory.isInTask();
    return;
  }
  const auto exactly = [&](llvm::ArrayRef<const Tensor *> some, const Layout &type) {
    return compute(op, some, type);
  };
  const std::optional<uint64_t> seed = launch.settings.noiseSeed;
  result = isEmpty(layout.valid)   ? Tensor::allocate(layout)
           : seed && isInexact(op) ? computeWithNoise(op, operands, layout, exactly, *seed)
                                   : exactly(operands, layout);
  result.storage->readers.insert(op.result->id);
}

Tensor Activation::allocate(const Layout &layout, bool isZeroed) const {
  Tensor fresh = Tensor::allocate(layout);
  if (!isZeroed && launch.settings.isWary)
    std::memset(fresh.data, 0xFF, fresh.denseBytes()); // NaN, in every float type.
  return fresh;
}

Tensor Activation::compute(const Op &op, llvm::ArrayRef<const Tensor *> operands,
                           const Layout &result) const {
  using enum OpKind;
  const auto axis = [&] { return static_cast<size_t>(AxisOp(op).axis()); };
  switch (op.kind) {
  case Read: return broadcast(*operands[0], result);
  case View: return view(*operands[0], scalars(WindowOp(op).offsets()), scalars(stepsOf(op)), result);
  case Reshape: return reshape(*operands[0], result);
  case Permute: return permute(*operands[0], scalars(PermuteOp(op).order()), result);
  case Broadcast: return broadcast(*operands[0], result);
  case Bitcast: return bitcast(*operands[0], result);
  case Concat: return concat(operands, axis(), result);
  case Gather: return gather(*operands[0], indexingOf(op), result);
  case Reduce: return reduce(ReductionOp(op).reduction(), *operands[0], axis(), result);
  case ArgReduce: return argReduce(ReductionOp(op).reduction(), *operands[0], axis(), result);
  case Cumsum: return cumsum(*operands[0], axis(), result);
  case Argsort: return argsort(*operands[0], axis(), ArgsortOp(op).descending(), result);
  case Matmul: return matmul(*operands[0], *operands[1], result);
  case ScaledMatmul:
    return matmul(scaled(*operands[0], *operands[2], result.rank() - 1),
                  scaled(*operands[1], *operands[3], result.rank() - 2), result);
  case Reinterpret: return reinterpret(*operands[0], result);
  case Iota: return iota(axis(), scalar(IotaOp(op).start()), result);
  case Full: return constant(FullOp(op).value(), result);
  case Cast: return cast(*operands[0], CastOp(op).rounding(), CastOp(op).saturate(), result);
  default: return elementwise(op.kind, operands, result);
  }
}

Tensor Activation::constant(Sym value, const Layout &result) const {
  require(value.isFloat() == isFloat(result.dtype), "the value is of another kind than the tensor");
  return value.isFloat() ? full(double{wordToFloat(scalar(value))}, result) : full(scalar(value), result);
}

void Activation::write(const Op &op) {
  const Extents offset = scalars(WindowOp(op).offsets()), extent = scalars(ExtentOp(op).extent());
  if (launch.strictValid)
    launch.strictValid->inspectWrite(op, operand(op, 0), operand(op, 1), offset, extent);
  if (isEmpty(extent))
    return;
  const Tensor target = detachedBuffer(op).window(offset, extent, scalars(stepsOf(op)));
  copyElements(operand(op, 0).stretched(extent), target);
}

void Activation::writeIndexed(const Op &op) {
  const Extents shape = scalars(ScatterOp(op).shape()), extent = scalars(ExtentOp(op).extent());
  if (launch.strictValid)
    launch.strictValid->inspect(op, {&operand(op, 0), &operand(op, 1)});
  if (isEmpty(extent))
    return;
  const Tensor &buffer = detachedBuffer(op);
  const Tensor target = reshape(buffer, checked({buffer.dtype, shape, shape}));
  scatter(operand(op, 0), indexingOf(op), extent, IndexedOp(op).add(), target);
}

/// The buffer that `op` writes, once every live snapshot of it has a copy of its own valid region.
const Tensor &Activation::detachedBuffer(const Op &op) {
  const Tensor &buffer = values[op.operands.back()->id];
  require(buffer.storage != nullptr, "its buffer has been freed");
  for (uint32_t id : std::exchange(buffer.storage->readers, llvm::SmallDenseSet<uint32_t>()))
    if (values[id].storage == buffer.storage)
      values[id] = values[id].clone();
  return buffer;
}

Indexing Activation::indexingOf(const Op &op) const {
  return {operand(op, 1), static_cast<size_t>(AxisOp(op).axis()), IndexedOp(op).skip()};
}

Layout Activation::layoutOf(const Type &type) const {
  return checked({type.dtype, scalars(type.shape), scalars(type.valid)});
}

int64_t Activation::scalar(Sym sym) const {
  return evaluate(sym, [this](Sym variable) { return variables.lookup(variable.identity()); });
}

Extents Activation::scalars(llvm::ArrayRef<Sym> syms) const {
  Extents words;
  for (Sym sym : syms)
    words.push_back(scalar(sym));
  return words;
}

} // namespace ptoc::reference

void ptoc::interpret(const Function &kernel, llvm::ArrayRef<ReferenceArgument> arguments,
                     const ReferenceSettings &settings) {
  using namespace reference;
  Launch launch{settings};
  if (settings.strictValid)
    launch.strictValid.emplace(*settings.strictValid);
  Activation activation(launch, kernel);
  std::vector<Tensor> unpackedParameters;
  std::vector<std::pair<std::span<std::byte>, std::byte *>> packedOutputs;
  for (const auto &[parameter, argument] : llvm::zip_equal(kernel.parameters, arguments)) {
    if (!parameter.buffer) {
      activation.bind(parameter.scalar, argument.word);
      continue;
    }
    const Layout layout = activation.layoutOf(parameter.buffer->type);
    if (!isPacked(layout.dtype)) {
      activation.setBuffer(parameter.buffer,
                           Tensor::wrap(layout, argument.memory.data(), argument.memory.size()));
      continue;
    }
    const Tensor &tensor = unpackedParameters.emplace_back(Tensor::allocate(layout));
    const std::span codes(tensor.data, tensor.denseBytes());
    require(storedBytes(layout.dtype, std::ssize(codes)) <= std::ssize(argument.memory),
            "a parameter is larger than its argument");
    unpackCodes(argument.memory.data(), codes);
    activation.setBuffer(parameter.buffer, tensor);
    if (parameter.kind != Parameter::Kind::In)
      packedOutputs.emplace_back(codes, argument.memory.data());
  }
  activation.run(kernel.body);
  for (const auto &[codes, pairs] : packedOutputs)
    packCodes(codes, pairs);
}
