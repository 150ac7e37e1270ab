// fuse: joins nests over the same points, so that what one hands to the next stays on chip.
//
//   %sums = alloc : f32[32, 1]
//   nest extent=[32, 256] axis=1 {         nest extent=[32, 256] axis=1 {
//     %0 = load %x                           %0 = load %x
//     %1 = reduce %0 kind="sum"              %1 = reduce %0 kind="sum"
//     store %1, %sums
//   }                                =>
//   nest extent=[32, 256] {
//     %2 = load %x
//     %3 = load %sums
//     %4 = div %2, %3                        %4 = div %0, %1
//     store %4, %y                           store %4, %y
//   }                                      }
//
// Two nests stay apart if one touches an element that the other writes at a different point.
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Passes.h"
#include "Passes/Redundancy.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

/// How two nests share their points: the smaller is seen through `sources` in the axes of the larger.
struct Alignment {
  Op *larger, *smaller;
  llvm::SmallVector<int> sources;
  std::optional<int> sweptAxis;
};

/// The axes of `smaller`, which must be all those of `larger` that are neither 1 nor `lacking`.
std::optional<llvm::SmallVector<int>> matchAxes(const Op &larger, const Op &smaller,
                                                std::optional<int> lacking) {
  llvm::ArrayRef<Sym> own = NestOp(smaller).extent();
  if (own.size() == 1 && own[0] == 1)
    own = {};
  llvm::SmallVector<int> sources;
  size_t next = 0;
  for (auto [axis, size] : llvm::enumerate(NestOp(larger).extent())) {
    if (size == 1 || static_cast<int>(axis) == lacking)
      sources.push_back(UnitAxis);
    else if (next < own.size() && provablyEqual(own[next], size))
      sources.push_back(static_cast<int>(next++));
    else
      return std::nullopt;
  }
  return next == own.size() ? std::optional(sources) : std::nullopt;
}

std::optional<Alignment> align(Op &larger, Op &smaller) {
  const std::optional<int> swept = sweptAxisOf(larger), otherSwept = sweptAxisOf(smaller);
  if (const auto sources = matchAxes(larger, smaller, {})) {
    if (!otherSwept)
      return Alignment{&larger, &smaller, *sources, swept};
    // The larger may have axes of extent 1 before it.
    const auto moved = static_cast<int>(llvm::find(*sources, *otherSwept) - sources->begin());
    if (moved == std::ssize(*sources) || swept.value_or(moved) != moved)
      return std::nullopt;
    return Alignment{&larger, &smaller, *sources, moved};
  }
  // Work on one value for each row joins work on the rows. One long row would lose its parallelism.
  const int last = static_cast<int>(NestOp(larger).extent().size()) - 1;
  if (otherSwept || matmulOf(larger) || (!swept && last == 0))
    return std::nullopt;
  const auto sources = matchAxes(larger, smaller, swept.value_or(last));
  return sources ? std::optional(Alignment{&larger, &smaller, *sources, swept.value_or(last)}) : std::nullopt;
}

std::vector<Access> alignedAccesses(const Op &nest, const Alignment &alignment) {
  std::vector<Access> accesses = accessesOf(nest);
  for (Access &access : accesses)
    if (&nest == alignment.smaller && access.isPointwise) {
      access.strides = remapped(access.strides, alignment.sources, Sym(0));
      access.extent = remapped(access.extent, alignment.sources, Sym(1));
    }
  return accesses;
}

/// The order of axes in which `later` walks the result of a product as the product itself does; none if there
/// is no such order.
std::optional<llvm::SmallVector<int>> orderFollowing(const Op &matmul, const Op &later) {
  const Access product = accessesOf(matmul).back();
  for (const Access &access : accessesOf(later)) {
    if (access.buffer != product.buffer || access.isWrite || !access.isPointwise)
      continue;
    llvm::SmallVector<int> order;
    for (Sym stride : product.strides)
      if (const auto *own = llvm::find(access.strides, stride); stride != 0 && own != access.strides.end())
        order.push_back(static_cast<int>(own - access.strides.begin()));
    const auto axes = llvm::to_vector(llvm::seq(static_cast<int>(access.strides.size())));
    if (std::ranges::is_permutation(order, axes))
      return order;
  }
  return std::nullopt;
}

class Fuser {
public:
  Fuser(const Region &region, const TargetModel &target) : target(target) {
    llvm::DenseSet<const Value *> local;
    walk(region, [&](const Op &op) {
      countRead(op, 1);
      local.insert(op.result);
      // Whatever follows the region may read a temporary from outside it.
      if (op.has(trait::Writes) && op.operands.back()->definer && local.insert(op.operands.back()).second)
        ++readCounts[op.operands.back()];
    });
  }

  void fuseRegion(Region &region) {
    for (Op *op : std::exchange(region, {})) {
      region.push_back(op);
      if (op->kind != OpKind::Nest)
        continue;
      for (std::optional<size_t> at = region.size() - 1; at;)
        at = fuseWithEarlier(region, *at);
    }
  }

private:
  void countRead(const Op &op, int change) {
    if ((op.has(trait::Pure) || op.has(trait::Prints)) && !op.operands.empty() &&
        op.operands[0]->type.isBuffer())
      readCounts[op.operands[0]] += change;
    if (op.kind == OpKind::Exchange)
      for (const Value *buffer : llvm::drop_end(op.operands))
        readCounts[buffer] += change;
  }

  const BufferUses &usesOf(Op *op) {
    auto known = uses.find(op);
    return (known == uses.end() ? uses.emplace(op, *op).first : known)->second;
  }

  /// Joins the nest at `position` to an earlier one, and gives the place of the result.
  std::optional<size_t> fuseWithEarlier(Region &region, size_t position) {
    constexpr size_t FarthestPartner = 48;
    Op *later = region[position];
    bool canRise = true;
    for (size_t i = position; i-- > 0 && position - i <= FarthestPartner;) {
      Op *earlier = region[i];
      if (earlier->kind == OpKind::Alloc)
        continue;
      const auto between = llvm::MutableArrayRef(region).slice(i + 1, position - i - 1);
      if (earlier->kind == OpKind::Nest && sharesBuffer(earlier, later) &&
          (canRise || canSink(earlier, between)) && tryToFuse(*earlier, *later)) {
        // Rising takes along the allocations that it passes.
        auto *place = !canRise ? between.end()
                               : std::stable_partition(between.begin(), between.end(),
                                                       [](Op *op) { return op->kind == OpKind::Alloc; });
        std::rotate(&region[i], between.begin(), place);
        const size_t fused = place - region.data() - 1;
        region.erase(region.begin() + position);
        return fused;
      }
      canRise &= earlier->kind == OpKind::Nest && !usesOf(earlier).conflictsWith(usesOf(later));
    }
    return std::nullopt;
  }

  bool sharesBuffer(Op *a, Op *b) {
    return llvm::any_of(usesOf(a).all, [&](Value *buffer) { return usesOf(b).all.contains(buffer); });
  }

  bool canSink(Op *nest, llvm::ArrayRef<Op *> past) {
    return llvm::none_of(
        past, [&](Op *op) { return op->has(trait::Sequenced) || usesOf(op).conflictsWith(usesOf(nest)); });
  }

  bool isEpilogue(const Op &matmul, const Op &later, llvm::ArrayRef<Access> produced,
                  llvm::ArrayRef<Access> consumed) {
    const Access &product = produced.back();
    int forwarded = 0;
    for (const Access &access : consumed) {
      const bool isDense = access.strides.back() == 1 || NestOp(matmul).extent().back() == 1;
      if (!access.isWrite && coincide(access, product))
        ++forwarded;
      else if (access.isWrite ? !isDense : !target.fusesIntoMatmul(*access.op))
        return false;
    }
    return !sweptAxisOf(later) && forwarded > 0 && forwarded == readCounts[product.buffer] &&
           llvm::all_of(later.body(),
                        [&](const Op *op) { return op->has(trait::Strided) || target.fusesIntoMatmul(*op); });
  }

  bool tryToFuse(Op &earlier, Op &later) {
    if (matmulOf(later) || earlier.body().size() + later.body().size() > target.largestNest())
      return false;
    const auto order = matmulOf(earlier) && !earlier.body().empty() && later.hint.empty()
                           ? orderFollowing(earlier, later)
                           : std::nullopt;
    if (!order || llvm::is_sorted(*order))
      return tryToFuseInOrder(earlier, later);
    remapAxes(later, *order);
    if (tryToFuseInOrder(earlier, later))
      return true;
    llvm::SmallVector<int> inverse(order->size());
    for (auto [axis, source] : llvm::enumerate(*order))
      inverse[source] = static_cast<int>(axis);
    remapAxes(later, inverse);
    return false;
  }

  bool tryToFuseInOrder(Op &earlier, Op &later) {
    std::optional<Alignment> alignment = align(earlier, later);
    if (!alignment && !matmulOf(earlier))
      alignment = align(later, earlier);
    if (!alignment)
      return false;
    const std::vector<Access> first = alignedAccesses(earlier, *alignment),
                              second = alignedAccesses(later, *alignment);
    if (first.empty() || (matmulOf(earlier) && !isEpilogue(earlier, later, first, second)))
      return false;

    bool savesTraffic = false;
    for (const Access &a : first)
      for (const Access &b : second) {
        const bool same = coincide(a, b);
        if (a.op->kind == OpKind::StoreIndexed || b.op->kind == OpKind::StoreIndexed ||
            ((a.isWrite || b.isWrite) && !same && !provablyDisjoint(a, b)))
          return false;
        savesTraffic |= same;
      }
    if (savesTraffic)
      fuse(earlier, later, *alignment, first, second);
    return savesTraffic;
  }

  void fuse(Op &earlier, Op &later, const Alignment &alignment, llvm::ArrayRef<Access> first,
            llvm::ArrayRef<Access> second) {
    const Op &larger = *alignment.larger;
    const bool sameAxes = !llvm::is_contained(alignment.sources, UnitAxis);
    const Syms extent(NestOp(larger).extent());
    const Op &hinted = larger.hint.empty() && sameAxes && !matmulOf(larger) ? *alignment.smaller : larger;
    earlier.hint = hinted.hint;
    // A warning about the hint must name a line that it applies to.
    if (!hinted.hint.empty())
      earlier.location = hinted.location;
    remapAxes(*alignment.smaller, alignment.sources);
    earlier.set(attr::extent(extent));
    if (alignment.sweptAxis)
      earlier.set(attr::axis(*alignment.sweptAxis));

    llvm::DenseMap<const Value *, Value *> twins;
    llvm::DenseSet<const Op *> needless;
    for (const Access &a : first)
      for (const Access &b : second) {
        if (!a.isWrite || !coincide(a, b))
          continue;
        if (!b.isWrite)
          twins[b.op->result] = a.op->operands[0];
        needless.insert(b.isWrite ? a.op : b.op);
      }
    llvm::append_range(earlier.body(), later.body());
    tidy(earlier.body(), twins, needless);
    uses.erase(&earlier);
  }

  /// Drops repeated work, and stores to temporaries that nothing reads any more.
  void tidy(Region &body, llvm::DenseMap<const Value *, Value *> &twins,
            const llvm::DenseSet<const Op *> &needless) {
    RedundancyTable seen;
    for (Op *op : std::exchange(body, {})) {
      for (Value *&operand : op->operands)
        while (Value *twin = twins.lookup(operand))
          operand = twin;
      const bool isNeedless = needless.contains(op);
      const Op *twin = op->result && !isNeedless ? seen.canonical(op) : op;
      if (twin != op)
        twins[op->result] = twin->result;
      if (twin != op || isNeedless)
        countRead(*op, -1);
      else
        body.push_back(op);
    }
    llvm::erase_if(body, [&](const Op *op) {
      return op->kind == OpKind::Store && op->operands[1]->definer && readCounts[op->operands[1]] == 0;
    });
  }

  const TargetModel &target;
  llvm::DenseMap<const Value *, int> readCounts;
  std::unordered_map<const Op *, BufferUses> uses;
};

} // namespace

void fuseNests(Region &region, const TargetModel &target) {
  Fuser fuser(region, target);
  walkRegions(region, [&](Region &nested) { fuser.fuseRegion(nested); });
}

void fuseNests(Function &kernel, const TargetModel &target) {
  fuseNests(kernel.body, target);
  eraseDeadCode(kernel);
}

} // namespace ptoc
