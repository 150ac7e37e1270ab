// form-strips: runs a product strip by strip with the nests around it, so that a large temporary between them
// needs room for one strip only, and stays in the cache. That is done in two cases:
//
//   An operand is widened from something smaller,        The result dwarfs the operands, as the scores of
//   as quantised weights are. The strips are its lines.  attention do. The strips are its rows.
//
//   grid $trip {                                         grid $trip {
//     %w = alloc f32[16 * 4096]                            %s = alloc f32[96 * $S]
//     nest { %w = 16 lines of cast(%codes) * %scales }     nest { %s = 96 rows of %q @ %k }
//     nest { 16 columns of %y = %x @ %w }                  nest { %s = softmax(%s) }
//   }                                                      nest { 96 rows of %y = %s @ %v }
//                                                        }
#include "IR/Cloner.h"
#include "Passes/Nest/Chain.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Passes.h"
#include "Target/Host/Passes/FoldIntoProducers.h"
#include "Target/Host/Passes/HostPasses.h"
#include "Target/Host/Passes/Producers.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

using Cuts = llvm::SmallVector<Cut>;

/// In elements. A smaller temporary stays in the cache as it is.
constexpr int64_t LeastOperand = 1 << 16, LeastResult = 1 << 20;
/// The elements of one temporary of a task.
constexpr int64_t MostPrivate = 3 << 18;
constexpr int64_t PlentyOfTrips = 16;
/// These make too few strips for all threads.
constexpr int64_t FewLines = 512;
/// A product that is this narrow or this shallow has little to pack again for each strip.
constexpr int64_t LongestShortSide = 256;
/// The rows of a strip that one thread runs, and of one that all threads share.
constexpr int64_t OwnRows = 96, SharedRows = 8 * OwnRows;

Sym depthOf(const Op &nest) { return matmulOf(nest)->operands[0]->type.valid.back(); }

bool hasShortSide(const Op &nest) {
  return std::min(depthOf(nest).range().high, NestOp(nest).extent().back().range().high) <= LongestShortSide;
}

std::vector<Value *> temporariesOf(const Op &loop) {
  std::vector<Value *> buffers;
  walk(loop.body(), [&](const Op &op) {
    if (op.kind == OpKind::Alloc)
      buffers.push_back(op.result);
  });
  return buffers;
}

Sym fitsTask(const Op &loop) {
  Sym fits = 1;
  for (const Value *buffer : temporariesOf(loop))
    fits = logicalAnd(fits, lessOrEqual(product(buffer->type.shape), MostPrivate));
  return fits;
}

Region &innermostBody(Op &loop) {
  return loop.body().front()->kind == OpKind::For ? innermostBody(*loop.body().front()) : loop.body();
}

class StripFormer {
public:
  StripFormer(Function &kernel, Region &region, bool insideTask, const BufferCounts &counts)
      : kernel(kernel), region(region), insideTask(insideTask), counts(counts) {}

  void run() {
    for (Op *op : Region(region))
      if (op->kind == OpKind::Nest && matmulOf(*op) && llvm::is_contained(region, op) &&
          !cutOperand(*op, 1) && !cutOperand(*op, 0))
        cutResult(*op);
  }

private:
  /// A cut for each axis of the batch along which `value` varies.
  static Cuts batchCutsOf(const Value &value) {
    Cuts cuts;
    for (int axis = 0; axis < value.type.rank() - 2; ++axis)
      if (value.type.valid[axis] != 1)
        cuts.push_back({axis, 1});
    return cuts;
  }

  /// The nests that compute `buffer` for `reader`, and the bytes that they read from elsewhere.
  void collectProducers(Value *buffer, const Op &reader, llvm::SmallSetVector<const Op *, 4> &nests,
                        double &bytesRead) const {
    for (const Producer &producer :
         producersOf(buffer, region, llvm::find(region, &reader) - region.begin())) {
      if (matmulOf(*producer.nest) || !nests.insert(producer.nest))
        continue;
      for (const Access &access : accessesOf(*producer.nest)) {
        const size_t before = nests.size();
        if (!access.isWrite && !sweptAxisOf(*producer.nest))
          collectProducers(access.buffer, *producer.nest, nests, bytesRead);
        if (!access.isWrite && nests.size() == before && !access.op->has(trait::Indexed))
          bytesRead += bytesOf(access.op->result->type);
      }
    }
  }

  static double bytesOf(const Type &type) {
    constexpr int64_t Unbounded = 1 << 20; // Stands for any size, on both sides of a comparison.
    double bytes = sizeOf(type.dtype);
    for (Sym size : type.valid)
      bytes *= static_cast<double>(std::min(size.range().high, Unbounded));
    return bytes;
  }

  /// Lines that lie along the depth can be few. Those that lie across it should fill cache lines when narrow.
  static int64_t linesOfStrip(const Op &nest, const Op &operand, int side, bool isFolded) {
    constexpr int64_t Narrowest = 16;
    const int lineAxis = operand.result->type.rank() - 2 + side;
    const bool liesAcross = StridedOp(operand).strides()[lineAxis] == 1;
    if (isFolded)
      return liesAcross ? 256 : 32;
    int64_t lines = liesAcross ? 128 : 64;
    while (lines > Narrowest && mostElements({lines, depthOf(nest)}) > MostPrivate)
      lines /= 2;
    return lines;
  }

  bool cutOperand(Op &nest, int side) {
    const Op &operand = *matmulOf(nest)->operands[side]->definer;
    Value *buffer = operand.operands[0];
    llvm::SmallSetVector<const Op *, 4> producers;
    double bytesRead = 0;
    if (mostElements(operand.result->type.valid) >= LeastOperand)
      collectProducers(buffer, nest, producers, bytesRead);
    const int lineAxis = operand.result->type.rank() - 2 + side;
    const Sym lines = NestOp(nest).extent()[lineAxis], others = NestOp(nest).extent().take_back(2)[1 - side];
    // Each strip reads all of the other operand. On the left that pays only for weights, whose size is known.
    const bool otherIsLarger = side == 0 ? !lines.isConstant() || others.range().low > LongestShortSide
                                         : lines.range().high <= std::min(others.range().low, FewLines);
    if (producers.empty() || bytesRead >= bytesOf(operand.result->type) || otherIsLarger)
      return false;

    const auto chainOf = [&](bool isFolded) {
      Cuts cuts = batchCutsOf(*operand.result);
      cuts.push_back({lineAxis, linesOfStrip(nest, operand, side, isFolded)});
      return Chain(kernel, region, nest, cuts, counts, [&](const Op &op) { return producers.contains(&op); });
    };
    const Chain chain = chainOf(false);
    if (lines == 1 || !chain.owns(buffer))
      return false;
    Region scratch, built;
    const Builder aside = Builder(kernel, scratch).like(nest);
    Op *folded = others.range().low <= 1 ? &chainOf(true).buildLoops(aside) : nullptr;
    if (folded && !fold(*folded, others, side))
      folded = nullptr;
    buildEither(
        aside.into(built), folded ? equalTo(others, 1) : 0, [&](const Builder &b) { run(b, *folded); },
        [&](const Builder &b) { run(b, chain.buildLoops(aside)); });
    replace(chain, built);
    return true;
  }

  /// Rewrites the strips of `loop` for the case that `others` is 1.
  bool fold(Op &loop, Sym others, int side) {
    Region &body = innermostBody(loop);
    if (!matmulOf(*body.back()) || NestOp(body.back()).extent().size() != 2)
      return false;
    const Value *operand = matmulOf(*body.back())->operands[side];
    walk({body.back()}, [&](Op &op) {
      if (op.result != operand)
        forEachExtent(
            op, [&](Syms &sizes) { sizes[1 - side] = sizes[1 - side] == others ? 1 : sizes[1 - side]; });
    });
    return foldIntoProducers(kernel, body, side);
  }

  void cutResult(Op &nest) {
    const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
    const int rows = static_cast<int>(extent.size()) - 2;
    if (insideTask || mostElements(extent) < LeastResult || depthOf(nest).range().high > LongestShortSide ||
        extent[rows].range().high <= OwnRows || extent.back().range().high <= LongestShortSide)
      return;
    Cuts batch = batchCutsOf(*matmulOf(nest)->result);
    const auto chainOf = [&](int64_t height) {
      Cuts cuts = batch;
      cuts.push_back({rows, height});
      return Chain(kernel, region, nest, cuts, counts, [](const Op &op) {
        return op.kind == OpKind::Nest && (!matmulOf(op) || hasShortSide(op));
      });
    };
    Value *result = nest.body().back()->operands.back();
    if (!chainOf(OwnRows).owns(result)) // It may be summed over its batch.
      batch.clear();
    const Chain own = chainOf(OwnRows), shared = chainOf(SharedRows);
    if (!own.owns(result))
      return;

    Region scratch, built;
    const Builder aside = Builder(kernel, scratch).like(nest);
    Op &task = own.buildLoops(aside);
    buildEither(
        aside.into(built), logicalAnd(lessOrEqual(PlentyOfTrips, own.allStrips()), fitsTask(task)),
        [&](const Builder &b) { buildBoundedTask(b, task); },
        [&](const Builder &b) { runInTurn(b, shared.buildLoops(aside)); });
    replace(own, built);
  }

  /// The strips of the innermost loop share their temporaries, or the runtime would start them all at once.
  static void runInTurn(const Builder &builder, Op &loop) {
    if (Region &body = loop.body(); body.front()->kind == OpKind::For) {
      Op &inner = *std::exchange(body, {}).front();
      runInTurn(builder.into(body), inner);
    } else {
      const auto isAlloc = [](const Op *op) { return op->kind == OpKind::Alloc; };
      for (Op *op : llvm::make_filter_range(body, isAlloc))
        builder.append(*op);
      llvm::erase_if(body, isAlloc);
      loop.unset(attr::independent);
    }
    builder.append(loop);
  }

  /// As a task if its temporaries fit, else strip after strip.
  void run(const Builder &builder, Op &loop) const {
    if (insideTask) {
      boundTemporaries(loop, INT64_MAX);
      return builder.append(loop);
    }
    buildEither(
        builder, fitsTask(loop),
        [&](const Builder &b) {
          Region copy;
          buildBoundedTask(b, *Cloner().clone(b.into(copy), loop));
        },
        [&](const Builder &b) { runInTurn(b, loop); });
  }

  static void boundTemporaries(const Op &loop, int64_t most) {
    for (Value *buffer : temporariesOf(loop))
      buffer->type =
          Type::whole(buffer->type.dtype, {std::min(mostElements(buffer->type.shape), most)}, Memory::GM);
  }

  static void buildBoundedTask(const Builder &builder, Op &loop) {
    boundTemporaries(loop, MostPrivate);
    buildTask(builder, loop, Core::Host);
  }

  /// The temporaries that the chain owns stay behind, and are dead unless the other form needs them.
  void replace(const Chain &chain, const Region &built) {
    Region extracted;
    const auto place = chain.extract(region, extracted);
    llvm::erase_if(extracted, [](const Op *op) { return op->kind != OpKind::Alloc; });
    llvm::append_range(extracted, built);
    region.insert(place, extracted.begin(), extracted.end());
  }

  Function &kernel;
  Region &region;
  bool insideTask;
  const BufferCounts &counts;
};

} // namespace

void formStrips(Function &kernel) {
  const BufferCounts counts = countBufferUses(kernel.body);
  walkRegionsOfNests(kernel.body, [&](Region &region, bool insideTask) {
    StripFormer(kernel, region, insideTask, counts).run();
  });
  eraseDeadCode(kernel);
}

} // namespace ptoc::host
