#include "Target/BuildModule.h"

#include "IR/OpViews.h"
#include "IR/Prints.h"
#include "Support/Ranks.h"
#include "Target/BuildSourceMap.h"
#include "Target/ScalarLowering.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

bool isSize(const Parameter &parameter) { return parameter.kind == Parameter::Kind::Size; }

auto declaredParameters(const Function &kernel) {
  return llvm::make_filter_range(kernel.parameters, std::not_fn(isSize));
}

/// Lays out the first registers as `Signature` describes.
void defineArguments(const Function &kernel, RegisterFile &registers, ScalarLowering &scalars) {
  for (const Parameter &parameter : declaredParameters(kernel)) {
    if (parameter.buffer)
      registers.emplace_back();
    else
      scalars.define(parameter.scalar);
  }
  for (const Parameter &size : llvm::make_filter_range(kernel.parameters, isSize))
    scalars.define(size.scalar);
}

ParameterKind kindOf(const Parameter &parameter) {
  switch (parameter.kind) {
  case Parameter::Kind::In: return ParameterKind::In;
  case Parameter::Kind::Out: return ParameterKind::Out;
  case Parameter::Kind::InOut: return ParameterKind::InOut;
  case Parameter::Kind::Float: return ParameterKind::Float;
  default: return ParameterKind::Int;
  }
}

std::string withoutSigils(Sym scalar) {
  std::string text = scalar.str();
  std::erase(text, '$');
  return spellWorld(text);
}

/// About `size`, but computed in floats, which do not wrap around.
Sym estimate(Sym size) {
  using enum ScalarOp;
  if (size.kind() == Sym::Kind::Sum) {
    Sym total = toFloat(size.constantWord());
    for (const auto &[coefficient, atom] : size.terms())
      total = apply(FloatAdd, total, apply(FloatMul, toFloat(coefficient), estimate(atom)));
    return total;
  }
  constexpr std::pair<ScalarOp, ScalarOp> Counterparts[] = {
      {Mul, FloatMul}, {Max, FloatMax}, {FloorDiv, FloatDiv}};
  for (const auto &[exact, inFloats] : Counterparts)
    if (size.isApply(exact))
      return apply(inFloats, estimate(size.lhs()), estimate(size.rhs()));
  return toFloat(size);
}

struct Callee {
  uint32_t task;
  bool canFail = false;
};

llvm::StringMap<Callee> calleesOf(const Program &program) {
  llvm::StringMap<Callee> callees;
  for (const auto [number, task] : llvm::enumerate(program.tasks)) {
    Callee callee{static_cast<uint32_t>(number)};
    for (const Function *block : task.blocks)
      walk(block->body, [&](const Op &op) { callee.canFail |= op.kind == OpKind::Check; });
    callees[task.name] = callee;
  }
  return callees;
}

/// Lowers the Execute Graph of one kernel, an operation to a statement.
class ControlLowering {
public:
  explicit ControlLowering(const llvm::StringMap<Callee> &callees) : callees(callees) {}

  control::Program lower(const Function &kernel) && {
    openScope(program.body);
    defineArguments(kernel, program.registers, scalars);
    for (const Parameter &parameter : declaredParameters(kernel))
      buffers[parameter.buffer] = program.bufferCount++;
    lowerInto(program.body, kernel.body);
    return std::move(program);
  }

private:
  void openScope(control::Body &body) {
    scalars.enterScope([&body](const ScalarInstr &instr) { body.push_back({instr}); });
  }

  /// Closes the scope of `body`.
  void lowerInto(control::Body &body, const Region &region) {
    for (const Op *op : region)
      lowerOp(*op, body);
    scalars.leaveScope();
  }

  void lowerOp(const Op &op, control::Body &body) {
    switch (op.kind) {
    case OpKind::For: return body.push_back({lowerLoop(op)});
    case OpKind::If: return body.push_back({lowerBranch(op)});
    case OpKind::Let: return scalars.alias(*op.variable, LetOp(op).value());
    case OpKind::Check: return body.push_back({lowerCheck(op)});
    case OpKind::EndBatch: return body.push_back({control::EndBatch{}});
    case OpKind::Print:
      return body.push_back({control::Print{PrintOp(op).text().str(), scalars.lower(PrintOp(op).args())}});
    case OpKind::PrintMemory: return body.push_back({lowerPrint(op)});
    case OpKind::Exchange: return body.push_back({lowerExchange(op)});
    case OpKind::Alloc: return lowerAlloc(op, body);
    case OpKind::Free: return body.push_back({control::Free{bufferOf(op, op.operands[0])}});
    case OpKind::LoadScalar: return body.push_back({lowerRead(op)});
    case OpKind::Call: return body.push_back({lowerCall(op)});
    default: refuse(op, "cannot be part of an Execute Graph");
    }
  }

  control::Loop lowerLoop(const Op &op) {
    control::Loop loop{0, lower(ForOp(op).start()), lower(ForOp(op).stop()), lower(ForOp(op).step())};
    openScope(loop.body);
    loop.index = scalars.define(*op.variable);
    lowerInto(loop.body, op.body());
    return loop;
  }

  control::Branch lowerBranch(const Op &op) {
    control::Branch branch{lower(IfOp(op).condition())};
    for (auto [body, region] : llvm::zip(std::array{&branch.whenTrue, &branch.whenFalse}, op.regions)) {
      openScope(*body);
      lowerInto(*body, region);
    }
    return branch;
  }

  control::Check checkAt(const Op &op, Sym condition, ErrorCode code, std::string message,
                         llvm::ArrayRef<Sym> arguments) {
    Diagnostic at = diagnose(op.location, code, std::move(message));
    return {scalars.lower(condition), code,
            std::move(at.message),    scalars.lower(arguments),
            std::move(at.where),      std::move(at.notes)};
  }

  control::Check lowerCheck(const Op &op) {
    const CheckOp check(op);
    return checkAt(op, check.condition(), parseErrorCode(check.code()).value(), check.message().str(),
                   check.args());
  }

  void lowerAlloc(const Op &op, control::Body &body) {
    const Sym bytes = op.result->type.bytes();
    if (!bytes.isConstant() && bytes.range().high == INT64_MAX) {
      const Sym overflows = apply(ScalarOp::FloatLess, Sym::ofFloat(0x1p62F), estimate(bytes));
      body.push_back({checkAt(op, logicalNot(overflows), ErrorCode::OutOfMemory,
                              "a temporary needs about {} bytes", {estimate(bytes)})});
    }
    buffers[op.result] = program.bufferCount;
    body.push_back({control::Allocate{program.bufferCount++, scalars.lower(bytes), pointOf(op.location)}});
  }

  control::ReadScalar lowerRead(const Op &op) {
    const LoadScalarOp read(op);
    const Reg offset = lower(read.offset());
    return {scalars.define(*op.variable), bufferOf(op, read.buffer()), read.dtype(), offset};
  }

  control::PrintTensor lowerPrint(const Op &op) {
    const PrintMemoryOp printed(op);
    control::PrintTensor print{bufferOf(op, op.operands[0]), printed.dtype(), lower(printed.offset())};
    for (const auto [size, valid, stride] :
         llvm::zip_equal(printed.shape(), printed.extent(), printed.strides()))
      print.axes.push_back({scalars.lower(size), scalars.lower(valid), scalars.lower(stride)});
    return print;
  }

  control::Exchange lowerExchange(const Op &op) {
    const ExchangeOp exchange(op);
    Diagnostic at = diagnose(op.location, ErrorCode::RanksDisagree, exchange.message().str());
    return {{std::move(at.message), std::move(at.where), std::move(at.notes)},
            scalars.lower(exchange.args()),
            bufferOf(op, exchange.source()),
            bufferOf(op, exchange.target()),
            op.operands.size() > 2 ? std::optional(bufferOf(op, op.operands[1])) : std::nullopt,
            static_cast<uint32_t>(exchange.bytes()),
            lower(exchange.condition()),
            lower(exchange.offset()),
            lower(exchange.step()),
            lower(exchange.count()),
            lower(exchange.stop()),
            lower(exchange.size())};
  }

  control::Call lowerCall(const Op &op) {
    const auto callee = callees.find(CallOp(op).callee());
    if (callee == callees.end())
      refuse(op, "names a block that does not exist");
    control::Call call{callee->second.task, lower(CallOp(op).count()), {}, scalars.lower(CallOp(op).args())};
    call.canFail = callee->second.canFail;
    for (const Value *operand : op.operands)
      call.buffers.push_back(bufferOf(op, operand));
    for (const Op *touch : op.body())
      call.footprints.push_back(lowerTouch(*touch));
    return call;
  }

  control::Footprint lowerTouch(const Op &op) {
    if (op.kind != OpKind::Touch)
      refuse(op, "cannot be a footprint");
    const TouchOp touch(op);
    control::Footprint footprint{bufferOf(op, touch.buffer()), touch.write()};
    if (!touch.offset())
      return footprint;
    footprint.region = {static_cast<uint32_t>(*touch.bytes()), lower(*touch.offset())};
    for (const auto [extent, stride] : llvm::zip_equal(*touch.extent(), *touch.strides()))
      if (extent != 1)
        footprint.region->axes.push_back({scalars.lower(extent), scalars.lower(stride)});
    return footprint;
  }

  Reg lower(Sym scalar) { return scalars.lower(scalar); }

  control::BufferId bufferOf(const Op &user, const Value *value) const {
    const auto found = buffers.find(value);
    if (found == buffers.end())
      refuse(user, "takes a value that is no buffer");
    return found->second;
  }

  [[noreturn]] static void refuse(const Op &op, const std::string &problem) {
    throw Error(diagnose(op.location, ErrorCode::InvalidGraph,
                         "'" + std::string(op.info().spelling) + "' " + problem));
  }

  const llvm::StringMap<Callee> &callees;
  control::Program program;
  ScalarLowering scalars{program.registers};
  llvm::DenseMap<const Value *, control::BufferId> buffers;
};

} // namespace

Signature buildSignature(const Function &kernel) {
  Signature signature{kernel.name};
  ScalarLowering scalars(signature.registers);
  scalars.enterScope([&](const ScalarInstr &instr) { signature.code.push_back(instr); });
  defineArguments(kernel, signature.registers, scalars);
  for (const Parameter &parameter : kernel.parameters) {
    if (isSize(parameter)) {
      signature.sizes.push_back(parameter.name);
      continue;
    }
    ParameterInfo info{
        .name = parameter.name, .kind = kindOf(parameter), .where = pointOf(parameter.location)};
    if (parameter.buffer) {
      info.dtype = parameter.declaredType().dtype;
      for (Sym size : parameter.declaredType().shape)
        info.shape.push_back({scalars.lower(size), withoutSigils(size)});
    }
    signature.parameters.push_back(std::move(info));
  }
  return signature;
}

std::vector<TaskInfo> describeTasks(const Program &program) {
  llvm::DenseMap<const Function *, uint32_t> numbers;
  for (const auto [number, block] : llvm::enumerate(program.blocks))
    numbers[block.get()] = number;
  std::vector<TaskInfo> tasks;
  for (const Task &task : program.tasks) {
    tasks.push_back({task.name});
    for (const Function *block : task.blocks)
      tasks.back().blocks.push_back(numbers.at(block));
  }
  return tasks;
}

Module buildModule(const Program &program, DeviceCode code, int stitchMax) {
  const llvm::StringMap<Callee> callees = calleesOf(program);
  Module module{std::move(code), {}, stitchMax};
  for (const Function *kernel : launchableKernels(program)) {
    module.kernels.push_back({buildSignature(*kernel), ControlLowering(callees).lower(*kernel)});
    if (const Function *twin = findPrintingTwin(program, *kernel))
      module.kernels.back().printingTwin = ControlLowering(callees).lower(*twin);
  }
  module.sources = buildSourceMap(program);
  validate(module);
  return module;
}

} // namespace ptoc
