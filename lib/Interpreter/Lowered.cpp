// The meaning of nests, grids, tiles and calls, in terms of the operations of the Tensor Graph.
#include "Interpreter/Activation.h"
#include "Interpreter/Element.h"
#include "Interpreter/Group.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::reference {
namespace {

DType dtypeNamedBy(const Op &op) { return parseDType(op.text("dtype")).value(); }

Tensor withShape(Tensor x, const Extents &shape) {
  x.shape = shape;
  return x;
}

} // namespace

void Activation::executeLowered(const Op &op) {
  const GlobalMemory &memory = launch.memory;
  const auto indirection = [&] {
    return Indirection{operand(op, 1), scalar(op.sym("step")), scalar(op.sym("size")), indexToSkip(op)};
  };
  const auto storeAccess = [&] {
    return accessOf(op, op.operands.size() - 1, operand(op, 0).dtype, list(op, "extent"));
  };
  switch (op.kind) {
  case OpKind::Nest: return runNest(op);
  case OpKind::Grid: return runGrid(op);
  case OpKind::Call: return call(op);
  case OpKind::Free: return operand(op, 0).storage.reset();
  case OpKind::Sort: return sort(op);
  case OpKind::MatmulInto: return multiplyInto(op);
  case OpKind::Load:
  case OpKind::LoadIndexed: {
    const Layout layout = layoutOf(op.result->type);
    const Access access = accessOf(op, 0, layout.dtype, layout.valid);
    values[op.result->id] =
        withShape(op.kind == OpKind::Load || isEmpty(layout.valid) ? memory.view(access, false).clone()
                                                                   : memory.load(access, indirection()),
                  layout.shape);
    return;
  }
  case OpKind::LoadScalar: {
    const DType dtype = dtypeNamedBy(op);
    const std::byte *at =
        memory.view({operand(op, 0), dtype, scalar(op.sym("offset")), {0}, {1}}, false).data;
    return bind(*op.variable, isFloat(dtype) ? floatToWord(loadFloat(at, dtype)) : loadInteger(at, dtype));
  }
  case OpKind::Store: {
    const Access access = storeAccess();
    return copyElements(operand(op, 0).stretched(access.extent), memory.view(access, true));
  }
  case OpKind::StoreIndexed:
    return memory.store(operand(op, 0), storeAccess(), indirection(), op.flag("add"));
  case OpKind::PrintMemory:
    return print(withShape(memory.view(accessOf(op, 0, dtypeNamedBy(op), list(op, "extent")), false),
                           list(op, "shape")));
  case OpKind::Variable: values[op.result->id] = allocate(layoutOf(op.result->type), false); return;
  // Tiles never change in place, so a variable and a window may share their operand's elements.
  case OpKind::Assign: operand(op, 1) = broadcast(operand(op, 0), operand(op, 1)); return;
  case OpKind::Copy:
    values[op.result->id] = view(operand(op, 0), list(op, "offset"), Extents(operand(op, 0).rank(), 1),
                                 layoutOf(op.result->type));
    return;
  default:
    require(isScalarStep(op), "the reference does not run a device's instructions");
    const Extents arguments = list(op, "args");
    bind(*op.variable,
         applyScalar(parseScalarOp(op.text("fn")).value(), arguments.front(), arguments.back()));
  }
}

Access Activation::accessOf(const Op &op, size_t buffer, DType dtype, const Extents &extent) const {
  return {operand(op, buffer), dtype, scalar(op.sym("offset")), list(op, "strides"), extent};
}

/// Computes only what the stores need, as the rest may lie outside its buffers when the swept axis is empty.
void Activation::runNest(const Op &nest) {
  Extents extent = list(nest, "extent");
  if (nest.find("axis"))
    extent[nest.integer("axis")] = 1;
  if (isEmpty(extent))
    return;
  llvm::DenseSet<const Value *> pending;
  Region stores;
  for (Op *op : nest.body())
    if (op->result)
      pending.insert(op->result);
    else if (!isEmpty(list(*op, "extent")))
      stores.push_back(op);
  for (const Op *store : stores)
    for (const Value *value : store->operands)
      computeInNest(nest, value, pending);
  for (const Op *store : stores)
    run(*store);
  for (const Op *op : nest.body())
    releaseAfter(*op);
}

void Activation::computeInNest(const Op &nest, const Value *value, llvm::DenseSet<const Value *> &pending) {
  if (!pending.erase(value))
    return;
  const Op &op = *value->definer;
  if (op.kind != OpKind::Reduce && op.kind != OpKind::Cumsum) {
    for (const Value *source : op.operands)
      computeInNest(nest, source, pending);
    return run(op);
  }
  // An operand that is stretched along the axis counts once for each position.
  Layout swept = layoutOf(value->type);
  const int64_t axis = op.integer("axis");
  swept.shape[axis] = swept.valid[axis] = list(nest, "extent")[axis];
  if (!isEmpty(swept.valid))
    computeInNest(nest, op.operands[0], pending);
  const Tensor x = isEmpty(swept.valid) ? Tensor::allocate(swept) : broadcast(operand(op, 0), swept);
  values[value->id] = compute(op, {&x}, layoutOf(value->type));
}

void Activation::beginTask(const Region &touches) const {
  launch.memory.beginTask();
  for (const Op *touch : touches) {
    if (!touch->find("offset")) {
      launch.memory.allowWhole(operand(*touch, 0), touch->flag("write"));
      continue;
    }
    const auto *dtype =
        llvm::find_if(AllDTypes, [&](DType each) { return sizeOf(each) == touch->integer("bytes"); });
    require(dtype != std::end(AllDTypes), "a footprint has elements of an impossible size");
    launch.memory.allow(accessOf(*touch, 0, *dtype, list(*touch, "extent")), touch->flag("write"));
  }
}

void Activation::runGrid(const Op &grid) {
  const int64_t count = scalar(grid.sym("count"));
  if (count <= 0)
    return;
  beginTask(grid.regions[1]);
  // The last first, so that a trip that depends on an earlier one goes wrong.
  for (int64_t trip = count; trip-- > 0;) {
    bind(*grid.variable, trip);
    run(grid.body());
  }
  launch.memory.endTask();
}

Activation Activation::enter(const Function &block, const Op &call, llvm::ArrayRef<int64_t> scalars) const {
  Activation callee(launch, block);
  for (const auto [i, parameter] : llvm::enumerate(block.parameters)) {
    if (parameter.buffer) {
      callee.setBuffer(parameter.buffer, operand(call, i));
      continue;
    }
    const Sym scalar = parameter.scalar;
    const int64_t word = scalars[i - call.operands.size()];
    require(scalar.isFloat() || (scalar.range().low <= word && word <= scalar.range().high),
            "an argument is outside the range that its block states");
    callee.bind(scalar, word);
  }
  return callee;
}

void Activation::call(const Op &op) {
  const int64_t count = scalar(op.sym("count"));
  if (count <= 0)
    return;
  const Program &program = *launch.settings.program;
  const Function &block = *program.findBlock(op.text("block"));
  Extents arguments = list(op, "args");
  arguments.append({0, count});
  beginTask(op.body());
  if (const Function *vectorSide = findVectorSide(program, block)) {
    std::vector<GroupMember> members{{enter(block, op, arguments), block.body}};
    arguments.insert(arguments.end() - 2, 0);
    for (int64_t &lane = arguments.end()[-3]; lane < LanesPerGroup; ++lane)
      members.push_back({enter(*vectorSide, op, arguments), vectorSide->body});
    runGroup(members);
  } else {
    enter(block, op, arguments).run(block.body);
  }
  launch.memory.endTask();
}

void Activation::multiplyInto(const Op &op) {
  Tensor &total = operand(op, 2);
  const Tensor product = matmul(operand(op, 0), operand(op, 1), total);
  total = scalar(op.sym("first")) ? product : elementwise(OpKind::Add, {&total, &product}, total);
}

void Activation::sort(const Op &op) {
  constexpr int64_t LengthsPerLine = 4;
  const int64_t lines = scalar(op.sym("lines")), length = scalar(op.sym("length"));
  const Extents kept{lines, scalar(op.sym("count"))}, strides{LengthsPerLine * length, 1};
  if (isEmpty(kept))
    return;
  const Tensor &buffer = detachedBuffer(op);
  const int64_t offset = scalar(op.sym("offset"));
  const Tensor keys = launch.memory.view({buffer, dtypeNamedBy(op), offset, strides, {lines, length}}, false);
  copyElements(argsort(keys, 1, op.flag("descending"), {DType::I32, kept, kept}),
               launch.memory.view({buffer, DType::I32, offset, strides, kept}, true));
}

} // namespace ptoc::reference
