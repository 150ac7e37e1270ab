// read-nz: lets a product read a parameter that is in the format NZ where it lies, and not from a row-major
// copy. The cube holds its operands in that format, so each panel of a tile is one contiguous run.
//
//   nest { %plain = from_nz(%w) }
//   nest {                                     nest {
//     %1 = load %plain strides=[512, 1]   =>     %1 = load_nz %w strides=[512, 1] pitch=512 page=256 ...
//     matmul %0, %1                              matmul %0, %1
//   }                                          }
//
// The load keeps the offset and the strides that it had in the copy, so later passes cut it like any other.
#include "IR/Nz.h"
#include "IR/OpViews.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Chain.h"
#include "Passes/Nest/StridedView.h"
#include "Passes/Passes.h"
#include "Target/Ascend/Isa/Instructions.h"
#include "Target/Ascend/Lower/Pages/Pages.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// A nest that fills a temporary with the row-major form of matrices in NZ.
struct Unpacking {
  Access source;
  Value *temporary;
  int64_t rows, cols; ///< Of each matrix.
  Sym matrices, matrixStride;

  static std::optional<Unpacking> of(const Op &nest) {
    if (nest.kind != OpKind::Nest || nest.body().size() != 2 || nest.body()[0]->kind != OpKind::Load ||
        nest.body()[1]->kind != OpKind::Store || nest.body()[1]->operands[0] != nest.body()[0]->result)
      return std::nullopt;
    const std::vector<Access> accesses = accessesOf(nest);
    const Access &source = accesses[0], &copy = accesses[1];
    const size_t rank = copy.extent.size();
    const int64_t width = nzPanelWidth(source.dtype);
    if (rank < 3 || source.extent != copy.extent || copy.extent.back() != width || !copy.buffer->definer ||
        copy.offset != 0 || Syms(StridedOp(copy.op).strides()) != contiguousStrides(copy.extent))
      return std::nullopt;

    const int64_t panels = copy.extent[rank - 2].constant().value_or(0),
                  spacing = source.strides[rank - 2].constant().value_or(0);
    if (panels <= 0 || spacing <= 0 || spacing % (NzRows * width) != 0 || spacing > INT32_MAX / panels)
      return std::nullopt;
    const int64_t rows = spacing / width;
    const std::optional<Sym> matrices = divideExactly(product(copy.extent), spacing * panels);
    const auto view =
        matrices
            ? StridedView{nullptr, 0, source.strides}.reshaped(copy.extent, {*matrices, rows, panels, width})
            : std::nullopt;
    if (!view || view->strides[1] != width || view->strides[3] != 1)
      return std::nullopt;
    return Unpacking{source,         copy.buffer, rows,
                     panels * width, *matrices,   *matrices == 1 ? 0 : view->strides[0]};
  }

  /// Whether each matrix of `operand` starts at the corner of a box, and lies within one matrix of the
  /// source.
  bool fitsBoxes(const Access &operand) const {
    const llvm::ArrayRef<Sym> strides = llvm::ArrayRef(operand.strides).take_back(2),
                              extent = llvm::ArrayRef(operand.extent).take_back(2);
    const int across = strides[1] == 1 ? 0 : 1;
    const auto stepsByMatrices = [&](Sym stride) { return provablyDivisible(stride, rows * cols); };
    const Sym row = floorMod(floorDiv(operand.offset, cols), rows), col = floorMod(operand.offset, cols);
    return strides[across] == cols && strides[1 - across] == 1 &&
           llvm::all_of(llvm::ArrayRef(operand.strides).drop_back(2), stepsByMatrices) &&
           provablyDivisible(operand.offset, nzPanelWidth(source.dtype)) &&
           provablyDivisible(floorDiv(operand.offset, cols), NzRows) &&
           provablyLessOrEqual(col + extent[1 - across], cols) &&
           (matrices == 1 || provablyLessOrEqual(row + extent[across], rows));
  }

  void tryToRedirect(const Access &operand) const {
    if (operand.buffer != temporary || operand.op->kind != OpKind::Load || operand.isPointwise ||
        operand.dtype != source.dtype || !isa::infoOf(isa::Opcode::LoadPanels).accepts(operand.dtype) ||
        !fitsBoxes(operand))
      return;
    Op &load = *operand.op;
    load.kind = OpKind::LoadNz;
    load.operands = {source.buffer};
    load.attrs.insert(load.attrs.end(), {attr::pitch(cols), attr::page(rows), attr::base(source.offset),
                                         attr::step(matrixStride)});
  }
};

} // namespace

void readNzInPlace(Function &kernel) {
  const BufferCounts writers = countBufferWrites(kernel.body);
  bool hasUnpacking = false;
  walkRegions(kernel.body, [&](Region &region) {
    for (auto [position, op] : llvm::enumerate(region)) {
      const std::optional<Unpacking> unpacking = Unpacking::of(*op);
      if (!unpacking || unpacking->source.buffer->definer || writers.contains(unpacking->source.buffer) ||
          writers.lookup(unpacking->temporary) != 1)
        continue;
      hasUnpacking = true;
      for (Op *later : llvm::drop_begin(region, position + 1))
        walk({later}, [&](Op &nest) {
          if (nest.kind == OpKind::Nest)
            for (const Access &access : accessesOf(nest))
              unpacking->tryToRedirect(access);
        });
    }
  });
  if (hasUnpacking)
    eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
