#include "Target/Ascend/AscendBackend.h"

#include "IR/OpViews.h"
#include "Target/Ascend/Emit/EmitCpp.h"
#include "Target/Ascend/Lower/ByteWeights.h"
#include "Target/Ascend/Lower/CheckResultRows.h"
#include "Target/Ascend/Lower/FoldLoops.h"
#include "Target/Ascend/Lower/HoistScalars.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Lower/Pages/Pages.h"
#include "Target/Ascend/Lower/ScalarsOnDevice.h"
#include "Target/Ascend/Lower/Sort/Sorts.h"
#include "Target/Ascend/Lower/TileChoice.h"
#include "Target/Ascend/Passes.h"

namespace ptoc {
namespace {

using namespace ascend;

template <class Run>
auto onBlocks(Run run) {
  return [run](Program &program, Diagnostics &) {
    for (const auto &block : program.blocks)
      run(*block);
  };
}

auto onBlocksButSorts(void (*run)(Function &)) {
  return onBlocks([run](Function &block) {
    if (!sortIn(block))
      run(block);
  });
}

class AscendBackend final : public Backend {
public:
  explicit AscendBackend(AscendOptions options) : options(options) {}

  llvm::StringRef name() const override { return nameOf(options.target); }
  Core coreFor(bool isMatmul) const override { return isMatmul ? Core::Cube : Core::Vector; }
  bool isDevice() const override { return true; }
  bool runsLoopsInTasks() const override { return false; }
  bool hasSortUnit() const override { return options.target == TargetKind::A2A3; }
  bool multipliesNarrowFloats() const override { return machine.multipliesNarrowFloats; }
  size_t largestNest() const override { return 128; }
  bool honoursHints() const override { return true; }

  /// The store from L0C can round to a half type, and do nothing else.
  bool fusesIntoMatmul(const Op &op) const override {
    return op.kind == OpKind::Cast && op.operands[0]->type.dtype == DType::F32 &&
           isFloat(op.result->type.dtype) && CastOp(op).rounding() == Rounding::TiesToEven;
  }

  std::vector<VectorTile> vectorTiles(const VectorWork &work, std::optional<VectorTile> hint) const override {
    return work.insideTask ? chooseVectorTilesInGroup(work, hint, machine)
                           : chooseVectorTiles(work, hint, machine);
  }
  MatmulTile matmulTile(const MatmulWork &work, Diagnostics &diagnostics) const override {
    return (work.insideTask ? chooseMatmulTileInGroup : chooseMatmulTile)(work, machine, diagnostics);
  }

  Pipeline tensorPasses() const override {
    return {
        {"scalars-on-device", Stage::Tensor, Pass::Optional,
         "Do in tensors the arithmetic of scalars that only fill tensors", onKernels(keepScalarsOnDevice)},
        {"byte-weights", Stage::Tensor, Pass::Optional,
         "Multiply a few rows by i8 weights without widening those", onKernels(multiplyByteWeightsInPlace)}};
  }

  Pipeline passesBeforeFusion() const override {
    return {{"join-page-copies", Stage::Tile, Pass::Optional,
             "Make one gather of the copies that collect pages through a table", onKernels(joinPageCopies)},
            {"read-pages", Stage::Tile, Pass::Optional, "Let products read gathered pages where they lie",
             onKernels(readPagesInPlace)},
            {"read-nz", Stage::Tile, Pass::Optional,
             "Let products read weights in the format NZ where they lie", onKernels(readNzInPlace)}};
  }

  Pipeline nestPasses() const override {
    return {{"hoist-scalars", Stage::Tile, Pass::Optional,
             "Read ahead of a loop the scalars that no trip changes", onKernels(hoistScalars)},
            {"fold-loops", Stage::Tile, Pass::Optional,
             "Make an independent loop around one vector nest an axis of that nest",
             [](Program &program, Diagnostics &) {
               for (const auto &kernel : program.kernels)
                 foldLoops(program, *kernel);
             }},
            // Before tasks are formed, as their checks run ahead of them.
            {"check-result-rows", Stage::Tile, Pass::Optional,
             "Refuse a launch in which the rows of a product's result are too far apart",
             onKernels(checkResultRows)},
            {"form-mixed-tasks", Stage::Tile, Pass::Optional,
             "Let the cores run the trips of a loop by themselves, where that is faster",
             onKernels([this](Function &kernel) {
               formMixedTasks(kernel, *this, machine, {options.insertSyncDebug, options.isolatesTrips});
             })}};
  }

  Pipeline tilePasses() const override {
    return {{"check-on-device", Stage::Tile, Pass::Optional,
             "Let the vector cores make the checks that read tensors",
             onKernels([this](Function &kernel) { moveChecksToDevice(kernel, machine); })},
            {"assign-memory", Stage::Tile, Pass::Required,
             "Give each tile a memory level, and copy cube operands from L1 to L0", onKernels(assignMemory)}};
  }

  Pipeline blockPasses() const override {
    using enum Pass::Need;
    constexpr Stage Block = Stage::Block;
    return {
        {"split-mixed-tasks", Block, Required, "Give each side of a mixed task a block of its own",
         [](Program &program, Diagnostics &) { splitMixedTasks(program); }},
        {"legalize", Block, Required, "Write each operation with those that the device has",
         onBlocksButSorts(legalize)},
        {"select-instructions", Block, Required, "Choose instructions, tile layouts and scratch",
         [this](Program &program, Diagnostics &diagnostics) {
           onBlocksButSorts(selectInstructions)(program, diagnostics);
           selectSorts(program, machine);
         }},
        {"keep-on-chip", Block, Optional,
         "Hold in UB what only one half of a mixed task uses, if there is room",
         [this](Program &program, Diagnostics &) { keepPrivateBuffersOnChip(program, machine); }},
        // Before double-buffer, as a hoisted tile needs no second slot.
        {"hoist", Block, Optional, "Do once what is the same on every trip, if there is room",
         onBlocks([this](Function &block) { hoistInvariants(block, machine); })},
        {"double-buffer", Block, Optional, "Let neighbouring trips use alternate tiles, if there is room",
         onBlocks([this](Function &block) { doubleBuffer(block, machine); })},
        // After double-buffer, which has the first claim on room.
        {"interleave", Block, Optional,
         "Let independent vector instructions share a barrier, if there is room",
         onBlocks([this](Function &block) { interleave(block, machine); })},
        {"place", Block, Required, "Give tiles addresses, sharing memory by lifetime",
         onBlocks([this](Function &block) { placeTiles(block, machine); })},
        // After place: tiles that share memory conflict too.
        {"insert-sync", Block, Required, "Order conflicting accesses with flags and barriers",
         onBlocks([this](Function &block) {
           options.insertSyncDebug ? insertFullBarriers(block) : insertFlags(block, machine);
         })},
    };
  }

  std::vector<SourceFile> emitSources(const Program &program) const override {
    return isa::emitCpp(checkAndEncode(program));
  }
  DeviceCode compile(const Program &program) const override { return isa::encode(checkAndEncode(program)); }

private:
  /// The check is no pass, so no pass list and no edited graph gets round it.
  isa::Program checkAndEncode(const Program &program) const {
    isa::Program encoded = encodeBlocks(program, options.target);
    if (!options.checks)
      return encoded;
    for (const auto &block : program.blocks)
      checkBlock(*block, machine);
    for (const Task &task : program.tasks)
      if (task.isMixed())
        checkMixedTask(task, machine);
    return encoded;
  }

  AscendOptions options;
  const isa::Machine &machine = isa::machineFor(options.target);
};

} // namespace

std::unique_ptr<Backend> createAscendBackend(const AscendOptions &options) {
  return std::make_unique<AscendBackend>(options);
}

} // namespace ptoc
