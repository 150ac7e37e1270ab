// read-pages: lets a product read the pages of a cache where they lie, and not from a gathered copy.
//
//   nest { %near = %pages[%table] }
//   nest {                                    nest {
//     %1 = load %near strides=[1, 128]   =>     %1 = load_paged %pages, %table strides=[1, 128] pitch=128 ...
//     matmul %0, %1                             matmul %0, %1
//   }                                         }
//
// The load keeps the offset and the strides that it had in the copy, so later passes cut it like any other.
#include "IR/OpViews.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Chain.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/StridedView.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Isa/Machine.h"
#include "Target/Ascend/Lower/Pages/Pages.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// Each page takes a read of the table and a DMA, which a shorter one would not repay.
constexpr int64_t FewestLinesInPage = 8;

/// A nest that fills a temporary with whole slices of a buffer, in the order of a table.
class PageGather {
public:
  static std::optional<PageGather> of(const Op &nest) {
    if (nest.kind != OpKind::Nest || nest.body().size() != 3 || nest.body()[0]->kind != OpKind::Load ||
        nest.body()[1]->kind != OpKind::LoadIndexed || nest.body()[2]->kind != OpKind::Store ||
        nest.body()[2]->operands[0] != nest.body()[1]->result || IndexedOp(nest.body()[1]).skip())
      return std::nullopt;
    const std::vector<Access> accesses = accessesOf(nest);
    const Access &table = accesses[0], &copy = accesses[2];
    const bool isList = table.strides[0] == 1 && product(llvm::ArrayRef(table.extent).drop_front()) == 1;
    if (!isList || accesses[1].strides[0] != 0 || !copy.buffer->definer || copy.offset != 0 ||
        copy.strides != contiguousStrides(copy.extent) || !copy.strides[0].isConstant())
      return std::nullopt;
    return PageGather(table, *nest.body()[1], copy);
  }

  Value *temporary() const { return copy.buffer; }
  bool isChangedBy(Op &op) const {
    const BufferUses uses(op);
    return uses.written.contains(table.buffer) || uses.written.contains(pages.operands[0]);
  }

  void tryToRedirect(const Access &operand) const {
    const llvm::ArrayRef<Sym> strides = llvm::ArrayRef(operand.strides).take_back(2);
    const int64_t pitch = (strides[1] == 1 ? strides[0] : strides[1]).constant().value_or(0);
    const int64_t pageElements = *copy.strides[0].constant();
    if (operand.dtype != copy.dtype || !llvm::is_contained(strides, Sym(1)) || pitch <= 1 ||
        pageElements % pitch != 0 || pageElements / pitch < FewestLinesInPage ||
        !staysWithinLines(operand, pitch))
      return;
    const StridedView slice{nullptr, 0, Syms(StridedOp(pages).strides().drop_front())};
    const auto lines =
        slice.reshaped(llvm::ArrayRef(copy.extent).drop_front(), {pageElements / pitch, pitch});
    if (!lines || lines->strides[1] != 1 || !provablyLessOrEqual(pitch, lines->strides[0]) ||
        !provablyLessOrEqual(lines->strides[0], isa::MaxL1Stride))
      return;
    Op &load = *operand.op;
    load.kind = OpKind::LoadPaged;
    load.operands = {pages.operands[0], table.buffer};
    load.set(attr::offset(operand.offset + table.offset * pageElements));
    load.attrs.insert(load.attrs.end(),
                      {attr::pitch(pitch), attr::page(pageElements / pitch),
                       attr::base(StridedOp(pages).offset()), attr::step(IndexedOp(pages).step()),
                       attr::spacing(lines->strides[0]), attr::dtype(table.dtype)});
  }

private:
  PageGather(Access table, const Op &pages, Access copy)
      : table(std::move(table)), copy(std::move(copy)), pages(pages) {}

  static bool staysWithinLines(const Access &operand, int64_t pitch) {
    Sym last = floorMod(operand.offset, pitch);
    for (auto [stride, extent] : llvm::zip(operand.strides, operand.extent))
      if (!provablyDivisible(stride, pitch))
        last = last + stride * (extent - 1);
    return provablyLess(last, pitch);
  }

  Access table, copy;
  const Op &pages;
};

} // namespace

void readPagesInPlace(Function &kernel) {
  const BufferCounts writers = countBufferWrites(kernel.body);
  BufferCounts usesLeft = countBufferUses(kernel.body);
  walkRegions(kernel.body, [&](Region &region) {
    for (auto [position, op] : llvm::enumerate(region)) {
      const std::optional<PageGather> gather = PageGather::of(*op);
      if (!gather || writers.lookup(gather->temporary()) != 1)
        continue;
      int &readers = --usesLeft[gather->temporary()];
      for (Op *later : llvm::drop_begin(region, position + 1)) {
        if (readers == 0 || gather->isChangedBy(*later))
          break;
        walk({later}, [&](Op &nest) {
          if (nest.kind != OpKind::Nest)
            return;
          for (const Access &access : accessesOf(nest)) {
            readers -= access.buffer == gather->temporary();
            if (access.buffer == gather->temporary() && access.op->kind == OpKind::Load &&
                !access.isPointwise)
              gather->tryToRedirect(access);
          }
        });
      }
    }
  });
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
