#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Sort/SortBuilder.h"
#include "Target/Ascend/Lower/Sort/Sorts.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

Sorting sortingOf(const Op &call, const Function &block) {
  const SortOp sort(sortIn(block));
  const llvm::ArrayRef<Sym> arguments = CallOp(call).args();
  const llvm::ArrayRef<Parameter> parameters = block.parametersBeforeTrips().take_back(arguments.size());
  const auto inKernel = [&](Sym scalar, Sym trip = 0) {
    return substitute(scalar, [&](Sym atom) -> std::optional<Sym> {
      for (const auto [parameter, argument] : llvm::zip(parameters, arguments))
        if (parameter.scalar == atom)
          return argument;
      // What is left is the trip, or an end of its range.
      return atom.kind() == Sym::Kind::Variable ? std::optional(trip) : std::nullopt;
    });
  };
  const Sym offset = inKernel(sort.offset());
  return {call.operands[0],
          offset,
          inKernel(sort.offset(), 1) - offset,
          CallOp(call).count(),
          inKernel(sort.length()),
          inKernel(sort.count()),
          sort.descending()};
}

/// A dynamic length takes the first of `packings` that it fits.
void buildFirstFit(SortBuilder &sorter, Sym length, llvm::ArrayRef<Packing> packings, int cores) {
  if (packings.empty())
    return sorter.sortLongLines();
  sorter.when(
      lessOrEqual(length, packings.front().width), [&] { sorter.sortShortLines(packings.front(), cores); },
      [&] { buildFirstFit(sorter, length, packings.drop_front(), cores); });
}

void buildSort(Builder builder, const Sorting &sorting, int cores) {
  builder.hint = {};
  SortBuilder sorter(builder, sorting);
  llvm::SmallVector<Packing> packings = {{32, 32}, {128, 128}, {512, 512}, {512, KeysPerTile}};
  if (const std::optional<int64_t> length = sorting.length.constant(); length > 0 && length <= KeysPerTile)
    packings = {Packing::of(*length, sorting.count.range().high)};
  sorter.when(lessThan(0, min(sorting.lines, sorting.count)),
              [&] { buildFirstFit(sorter, sorting.length, packings, cores); });
}

/// `partition` does not look into instructions.
void markStoredBuffers(Function &block) {
  walk(block.body, [&](const Op &op) {
    for (Parameter &parameter : block.parameters)
      if (opcodeOf(op) == isa::Opcode::StoreVec && parameter.buffer == op.operands.back())
        parameter.kind = Parameter::Kind::InOut;
  });
}

} // namespace

const Op *sortIn(const Function &block) {
  if (block.core != Core::Vector || block.body.size() != 1 || !isIndependentLoop(*block.body[0]) ||
      block.body[0]->body().size() != 1 || block.half() ||
      llvm::count_if(block.parameters, [](const Parameter &parameter) { return parameter.buffer; }) != 1)
    return nullptr;
  const Op *op = block.body[0]->body()[0];
  return op->kind == OpKind::Sort && SortOp(op).lines() == 1 && SortOp(op).dtype() == DType::F32 ? op
                                                                                                 : nullptr;
}

void selectSorts(Program &program, const isa::Machine &machine) {
  if (llvm::none_of(program.blocks, [](const auto &block) { return sortIn(*block); }))
    return;
  for (const auto &kernel : program.kernels)
    walkRegions(kernel->body, [&](Region &region) {
      rewriteEach(*kernel, region, [&](Op &op, const Builder &builder) {
        if (op.kind != OpKind::Call)
          return false;
        const Function &block = *program.findTask(CallOp(op).callee())->blocks.front();
        if (sortIn(block))
          buildSort(builder, sortingOf(op, block), machine.vectorCores);
        return sortIn(block) != nullptr;
      });
    });
  const size_t firstNew = program.blocks.size();
  partitionIntoBlocks(program);
  for (const auto &block : llvm::drop_begin(program.blocks, firstNew))
    markStoredBuffers(*block);
  std::erase_if(program.tasks, [](const Task &task) { return sortIn(*task.blocks.front()); });
  std::erase_if(program.blocks, [](const auto &block) { return sortIn(*block); });
}

} // namespace ptoc::ascend
