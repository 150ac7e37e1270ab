// The meaning of nests, grids, tiles and calls, in terms of the operations of the Tensor Graph.
#include "IR/GroupedProduct.h"
#include "IR/Nz.h"
#include "IR/Scales.h"
#include "Interpreter/Activation.h"
#include "Interpreter/Element.h"
#include "Interpreter/Group.h"
#include "Interpreter/GroupedProduct.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace ptoc::reference {
namespace {

Tensor withShape(Tensor x, const Extents &shape) {
  x.shape = shape;
  return x;
}

} // namespace

void Activation::executeLowered(const Op &op) {
  const GlobalMemory &memory = launch.memory;
  const auto indirection = [&] {
    return Indirection{operand(op, 1), scalar(IndexedOp(op).step()), scalar(IndexedOp(op).size()),
                       IndexedOp(op).skip()};
  };
  const auto storeAccess = [&] {
    return accessOf(op, op.operands.size() - 1, operand(op, 0).dtype, scalars(ExtentOp(op).extent()));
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
    const StridedAccess access = accessOf(op, 0, layout.dtype, layout.valid);
    values[op.result->id] =
        withShape(op.kind == OpKind::Load || isEmpty(layout.valid) ? memory.view(access, false).clone()
                                                                   : memory.load(access, indirection()),
                  layout.shape);
    return;
  }
  case OpKind::LoadPaged: values[op.result->id] = loadPaged(op); return;
  case OpKind::LoadNz: values[op.result->id] = loadNz(op); return;
  case OpKind::LoadScalar: {
    const DType dtype = LoadScalarOp(op).dtype();
    const std::byte *at =
        memory.view({operand(op, 0), dtype, scalar(LoadScalarOp(op).offset()), {0}, {1}}, false).data;
    return bind(*op.variable, isFloat(dtype) ? floatToWord(loadFloat(at, dtype)) : loadInteger(at, dtype));
  }
  case OpKind::Store: {
    const StridedAccess access = storeAccess();
    return copyElements(operand(op, 0).stretched(access.extent), memory.view(access, true));
  }
  case OpKind::StoreIndexed:
    return memory.store(operand(op, 0), storeAccess(), indirection(), IndexedOp(op).add());
  case OpKind::PrintMemory: {
    const PrintMemoryOp printed(op);
    const Tensor elements = memory.view({operand(op, 0), printed.dtype(), scalar(printed.offset()),
                                         scalars(printed.strides()), scalars(printed.extent())},
                                        false);
    return print(withShape(elements, scalars(printed.shape())));
  }
  case OpKind::Sides: return runSides(*this, op);
  case OpKind::Step: {
    const Extents arguments = scalars(StepOp(op).args());
    return bind(*op.variable, applyScalar(StepOp(op).function(), arguments.front(), arguments.back()));
  }
  case OpKind::Variable: values[op.result->id] = allocate(layoutOf(op.result->type), false); return;
  // Tiles never change in place, so a variable and a window may share their operand's elements.
  case OpKind::Assign: operand(op, 1) = broadcast(operand(op, 0), operand(op, 1)); return;
  case OpKind::Copy:
    values[op.result->id] = view(operand(op, 0), scalars(WindowOp(op).offsets()),
                                 Extents(operand(op, 0).rank(), 1), layoutOf(op.result->type));
    return;
  default: break;
  }
  require(op.get(grouped::op) == grouped::Name && op.result && op.get(grouped::pitch),
          "the reference does not run a device's instructions");
  const auto operands = llvm::to_vector_of<const Tensor *>(
      llvm::map_range(op.operands, [&](const Value *x) { return &values[x->id]; }));
  values[op.result->id] =
      multiplyGroups(op, operands, scalar(*op.get(grouped::pitch)), layoutOf(op.result->type));
}

StridedAccess Activation::accessOf(const Op &op, size_t buffer, DType dtype, const Extents &extent) const {
  return {operand(op, buffer), dtype, scalar(StridedOp(op).offset()), scalars(StridedOp(op).strides()),
          extent};
}

Tensor Activation::loadPaged(const Op &op) const {
  const LoadPagedOp load(op);
  const int64_t base = scalar(load.base()), step = scalar(load.step()), spacing = scalar(load.spacing());
  return loadRemapped(op, [&](int64_t place) {
    const int64_t line = place / load.pitch();
    const Tensor entry =
        launch.memory.view({operand(op, 1), load.dtype(), line / load.page(), {0}, {1}}, false);
    return base + loadInteger(entry.data, load.dtype()) * step + line % load.page() * spacing +
           place % load.pitch();
  });
}

Tensor Activation::loadNz(const Op &op) const {
  const LoadNzOp load(op);
  const int64_t base = scalar(load.base()), step = scalar(load.step()),
                width = nzPanelWidth(op.result->type.dtype);
  return loadRemapped(op, [&](int64_t place) {
    const int64_t line = place / load.pitch(), col = place % load.pitch();
    return base + line / load.page() * step + (col / width * load.page() + line % load.page()) * width +
           col % width;
  });
}

Tensor Activation::loadRemapped(const Op &op, llvm::function_ref<int64_t(int64_t)> offsetOf) const {
  const Layout layout = layoutOf(op.result->type);
  const StridedAccess access = accessOf(op, 0, layout.dtype, layout.valid);
  const Tensor result = Tensor::allocate(layout);
  Extents index(layout.rank(), 0);
  forEachElement(
      [&](std::byte *out) {
        const int64_t place =
            std::inner_product(index.begin(), index.end(), access.strides.begin(), access.offset);
        const Tensor element =
            launch.memory.view({operand(op, 0), layout.dtype, offsetOf(place), {0}, {1}}, false);
        std::memcpy(out, element.data, sizeOf(layout.dtype));
        advance(index, layout.valid);
      },
      result);
  return result;
}

/// Computes only what the stores need, as the rest may lie outside its buffers when the swept axis is empty.
void Activation::runNest(const Op &nest) {
  Extents extent = scalars(NestOp(nest).extent());
  if (const std::optional<int> swept = NestOp(nest).axis())
    extent[*swept] = 1;
  if (isEmpty(extent))
    return;
  llvm::DenseSet<const Value *> pending;
  Region stores;
  for (Op *op : nest.body())
    if (op->result)
      pending.insert(op->result);
    else if (!isEmpty(scalars(ExtentOp(op).extent())))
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
  const int axis = AxisOp(op).axis();
  swept.shape[axis] = swept.valid[axis] = scalars(NestOp(nest).extent())[axis];
  if (!isEmpty(swept.valid))
    computeInNest(nest, op.operands[0], pending);
  const Tensor x = isEmpty(swept.valid) ? Tensor::allocate(swept) : broadcast(operand(op, 0), swept);
  values[value->id] = compute(op, {&x}, layoutOf(value->type));
}

void Activation::beginTask(const Region &touches) const {
  launch.memory.beginTask();
  for (const Op *op : touches) {
    const TouchOp touch(op);
    if (!touch.offset()) {
      launch.memory.allowWhole(operand(*op, 0), touch.write());
      continue;
    }
    const auto *dtype = llvm::find_if(AllDTypes, [&](DType each) { return sizeOf(each) == touch.bytes(); });
    require(dtype != std::end(AllDTypes), "a footprint has elements of an impossible size");
    launch.memory.allow({operand(*op, 0), *dtype, scalar(*touch.offset()), scalars(*touch.strides()),
                         scalars(*touch.extent())},
                        touch.write());
  }
}

void Activation::runGrid(const Op &grid) {
  const int64_t count = scalar(GridOp(grid).count());
  if (count <= 0)
    return;
  beginTask(grid.regions[1]);
  // The last first, so that a trip that depends on an earlier one goes wrong. But the error of a check is
  // that of the first trip to fail.
  bool canFail = false;
  walk(grid.body(), [&](const Op &op) { canFail |= op.kind == OpKind::Check; });
  for (int64_t done = 0; done < count; ++done) {
    bind(*grid.variable, canFail ? done : count - 1 - done);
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
  const int64_t count = scalar(CallOp(op).count());
  if (count <= 0)
    return;
  const Task &task = *launch.settings.program->findTask(CallOp(op).callee());
  const auto start = [&](const Function &block, std::optional<int64_t> half) {
    Extents arguments = scalars(CallOp(op).args());
    if (half)
      arguments.push_back(*half);
    arguments.append({0, count});
    return GroupMember{enter(block, op, arguments), block.body};
  };
  beginTask(op.body());
  std::vector<GroupMember> members{start(*task.blocks.front(), std::nullopt)};
  for (int half = 0; task.isMixed() && half < HalvesPerTask; ++half)
    members.push_back(start(task.vectorSide(), half));
  if (task.isMixed())
    runGroup(members);
  else
    members.front().activation.run(members.front().body);
  launch.memory.endTask();
}

void Activation::multiplyInto(const Op &op) {
  Tensor &total = operand(op, 2);
  const Tensor product = scalesOf(op).empty() ? matmul(operand(op, 0), operand(op, 1), total)
                                              : matmulWithPairedScales(operand(op, 0), operand(op, 1),
                                                                       operand(op, 3), operand(op, 4), total);
  total = scalar(MatmulIntoOp(op).first()) ? product : elementwise(OpKind::Add, {&total, &product}, total);
}

void Activation::sort(const Op &op) {
  constexpr int64_t LengthsPerLine = 4;
  const int64_t lines = scalar(SortOp(op).lines()), length = scalar(SortOp(op).length());
  const Extents kept{lines, scalar(SortOp(op).count())}, strides{LengthsPerLine * length, 1};
  if (isEmpty(kept))
    return;
  const Tensor &buffer = detachedBuffer(op);
  const int64_t offset = scalar(SortOp(op).offset());
  const Tensor keys =
      launch.memory.view({buffer, SortOp(op).dtype(), offset, strides, {lines, length}}, false);
  copyElements(argsort(keys, 1, SortOp(op).descending(), {DType::I32, kept, kept}),
               launch.memory.view({buffer, DType::I32, offset, strides, kept}, true));
}

} // namespace ptoc::reference
