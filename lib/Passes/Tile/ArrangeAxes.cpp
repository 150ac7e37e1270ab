#include "Passes/Nest/Nest.h"
#include "Passes/Tile/Tiling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

class AxisArranger {
public:
  explicit AxisArranger(Op &nest) : nest(nest), hint(nest.hint.begin(), nest.hint.end()) {
    if (std::ssize(hint) != rank())
      hint.clear();
  }

  std::optional<VectorTile> run() {
    if (const std::optional<int> swept = sweptAxisOf(nest); swept && *swept < rank() - 2)
      makeRows(*swept);
    for (int axis = rank() - 2; axis >= 0; --axis)
      tryToMerge(axis);
    if (rank() == 1)
      remap({UnitAxis, 0});
    preferLongRows();
    if (hint.empty())
      return std::nullopt;
    return VectorTile{std::min(hint[rank() - 2], boundOf(rank() - 2)),
                      std::min(hint.back(), boundOf(rank() - 1))};
  }

private:
  int rank() const { return static_cast<int>(NestOp(nest).extent().size()); }
  int64_t boundOf(int axis) const { return std::max<int64_t>(NestOp(nest).extent()[axis].range().high, 1); }

  void remap(llvm::ArrayRef<int> sources) {
    remapAxes(nest, sources);
    if (!hint.empty())
      hint = remapped(hint, sources, 1);
  }

  void makeRows(int axis) {
    llvm::SmallVector<int> order = llvm::to_vector(llvm::seq(rank()));
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
    remap(order);
  }

  void tryToMerge(int axis) {
    const bool keepsHint = hint.empty() || (axis + 2 < rank() && hint[axis + 1] >= boundOf(axis + 1));
    if (!keepsHint || !canMergeAxes(nest, axis))
      return;
    if (!hint.empty()) {
      hint[axis + 1] =
          std::min<int64_t>(hint[axis], INT32_MAX) * std::min<int64_t>(boundOf(axis + 1), INT32_MAX);
      hint.erase(hint.begin() + axis);
    }
    mergeAxes(nest, axis);
  }

  void preferLongRows() {
    constexpr int64_t FewRows = 8;
    const int rows = rank() - 2;
    if (!hint.empty() || sweptAxisOf(nest) == rows || boundOf(rows) >= FewRows)
      return;
    int longest = rows;
    for (int axis = rows - 1; axis >= 0; --axis)
      if (boundOf(axis) > boundOf(longest))
        longest = axis;
    makeRows(longest);
  }

  Op &nest;
  std::vector<int64_t> hint;
};

} // namespace

std::optional<VectorTile> arrangeAxes(Op &nest) { return AxisArranger(nest).run(); }

} // namespace ptoc
