// join-page-copies: makes one gather of the copies that collect pages through a table, whether they are
// written out one by one or stand in a loop.
//
//   load_scalar $a %table offset=$p                     nest extent=[2, 128] {
//   nest { %near[0:128] = %pages[128*$a:] }               %0 = load %table offset=$p strides=[1, 0]
//   load_scalar $b %table offset=$p + 1          =>       %1 = load_indexed %pages, %0 step=128
//   nest { %near[128:256] = %pages[128*$b:] }             store %1, %near strides=[128, 1]
//                                                       }
//
// A fill that the gather overwrites in full is erased.
#include "IR/OpViews.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Pages/Pages.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// How far a pass looks for a partner, so that compile time stays linear.
constexpr size_t FarthestPartner = 64;

/// A nest that copies from `base + entry * step`, where `entry` is read from a table.
struct PageCopy {
  Op *nest;
  const Op *entry;
  Access from, to;
  Sym base, step;

  Value *table() const { return LoadScalarOp(entry).buffer(); }
  Sym tableOffset() const { return LoadScalarOp(entry).offset(); }
  bool isLike(const PageCopy &other) const {
    return table() == other.table() && from.buffer == other.from.buffer && to.buffer == other.to.buffer &&
           base == other.base && step == other.step && from.dtype == other.from.dtype &&
           from.strides == other.from.strides && to.strides == other.to.strides &&
           to.extent == other.to.extent;
  }
};

class Joiner {
public:
  explicit Joiner(Function &kernel) : kernel(kernel) {
    walk(kernel.body, [&](const Op &op) {
      // No task may change its table, and neither may anything else between a read and its use here.
      if (op.kind == OpKind::LoadScalar && isReadOnly(LoadScalarOp(op).buffer()) &&
          llvm::is_contained({DType::I32, DType::I64}, LoadScalarOp(op).dtype()))
        entries[op.variable->identity()] = &op;
    });
  }

  void joinIn(Region &region) {
    for (size_t i = 0; i < region.size(); ++i)
      if (region[i]->kind == OpKind::For)
        joinTrips(region, i);
      else
        joinNeighbours(region, i);
  }

private:
  bool isReadOnly(const Value *buffer) const {
    return llvm::any_of(kernel.parameters, [&](const Parameter &parameter) {
      return parameter.buffer == buffer && parameter.kind == Parameter::Kind::In;
    });
  }

  std::optional<PageCopy> asPageCopy(Op &nest) const {
    if (nest.kind != OpKind::Nest || nest.body().size() != 2 || nest.body()[0]->kind != OpKind::Load ||
        nest.body()[1]->kind != OpKind::Store)
      return std::nullopt;
    const std::vector<Access> accesses = accessesOf(nest);
    const Access &from = accesses[0], &to = accesses[1];
    if (from.buffer == to.buffer || from.extent != to.extent || from.dtype != from.buffer->type.dtype)
      return std::nullopt;
    for (const auto &[step, atom] : termsOf(from.offset)) {
      const Sym base = from.offset - atom * step;
      if (const Op *entry = entries.lookup(atom.identity()); entry && step > 0 && !mentions(base, atom))
        return PageCopy{&nest, entry, from, to, base, step};
    }
    return std::nullopt;
  }

  /// The gather, in no region, of `count` pages from that of `first` on, which are `pitch` apart once copied.
  Op *gatherOf(const PageCopy &first, Sym count, Sym pitch) const {
    Region scratch;
    const auto prepended = [](Sym head, llvm::ArrayRef<Sym> rest) {
      Syms list{head};
      llvm::append_range(list, rest);
      return list;
    };
    const Syms extent = prepended(count, first.to.extent), ones(first.to.extent.size(), 1),
               zeros(ones.size(), 0);
    Builder builder = Builder(kernel, scratch).like(*first.nest);
    builder.hint = {};
    Op *nest = builder.op(OpKind::Nest, {}, {attr::extent(extent)});
    builder = builder.into(nest->body());
    Value *indices = builder.value(OpKind::Load, {first.table()},
                                   Type::whole(LoadScalarOp(first.entry).dtype(), prepended(count, ones)),
                                   {attr::offset(first.tableOffset()), attr::strides(prepended(1, zeros))});
    // As many as have a whole page in the source.
    Sym room = product(first.from.buffer->type.shape) - first.base - 1;
    for (auto [stride, size] : llvm::zip(first.from.strides, first.from.extent))
      room = room - stride * (size - 1);
    Value *pages = builder.value(
        OpKind::LoadIndexed, {first.from.buffer, indices}, Type::whole(first.from.dtype, extent),
        {attr::offset(first.base), attr::strides(prepended(0, first.from.strides)), attr::step(first.step),
         attr::size(max(floorDiv(room, first.step) + 1, 0))});
    builder.op(OpKind::Store, {pages, first.to.buffer},
               {attr::offset(first.to.offset), attr::strides(prepended(pitch, first.to.strides)),
                attr::extent(extent)});
    return nest;
  }

  static bool areApart(const Access &page, Sym pitch) {
    return provablyPositive(pitch) && provablyLessOrEqual(spanOf(page), pitch);
  }

  void joinNeighbours(Region &region, size_t start) {
    const std::optional<PageCopy> first = asPageCopy(*region[start]);
    if (!first)
      return;
    const BufferUses uses(*first->nest);
    std::vector<size_t> members{start};
    Sym pitch;
    for (size_t i = start + 1; i < region.size() && i - members.back() <= FarthestPartner; ++i) {
      const std::optional<PageCopy> next = asPageCopy(*region[i]);
      if (next && next->isLike(*first) && members.size() == 1)
        pitch = next->to.offset - first->to.offset;
      if (next && next->isLike(*first) && next->tableOffset() == first->tableOffset() + members.size() &&
          next->to.offset == first->to.offset + pitch * members.size() && areApart(first->to, pitch))
        members.push_back(i);
      else if (region[i]->has(trait::Sequenced) ||
               (!region[i]->regions.empty() && region[i]->kind != OpKind::Nest) ||
               BufferUses(*region[i]).conflictsWith(uses))
        break;
    }
    if (members.size() == 1)
      return;
    Op *gather = region[members.back()] = gatherOf(*first, members.size(), pitch);
    for (size_t member : llvm::reverse(llvm::drop_end(members)))
      region.erase(region.begin() + static_cast<ptrdiff_t>(member));
    eraseOverwrittenFill(region, gather);
    joinNeighbours(region, start);
  }

  /// The loop stays, for its checks.
  void joinTrips(Region &region, size_t position) {
    Op &loop = *region[position];
    const Definitions inside(loop);
    const Sym index = *loop.variable, count = max(tripCount(loop), 0);
    const auto growthOf = [&](Sym scalar) {
      return replaced(scalar, index, index + ForOp(loop).step()) - scalar;
    };
    const auto atFirstTrip = [&](Sym scalar) { return replaced(scalar, index, ForOp(loop).start()); };
    const auto varies = [&](Sym scalar) { return inside.affects(scalar); };
    Region gathers;
    for (Op *op : loop.body()) {
      if (llvm::is_contained({OpKind::LoadScalar, OpKind::Check, OpKind::Let}, op->kind))
        continue;
      std::optional<PageCopy> copy = asPageCopy(*op);
      if (!copy || !isIndependentLoop(loop) || growthOf(copy->tableOffset()) != 1 ||
          inside.affects(copy->tableOffset(), index) || inside.affects(copy->to.offset, index) ||
          varies(growthOf(copy->to.offset)) || !areApart(copy->to, growthOf(copy->to.offset)) ||
          varies(copy->base) ||
          llvm::any_of(llvm::concat<Sym>(copy->to.extent, copy->to.strides, copy->from.strides), varies))
        return;
      Op *gather = gathers.emplace_back(gatherOf(*copy, count, growthOf(copy->to.offset)));
      for (Op *access : gather->body())
        access->set(attr::offset(atFirstTrip(StridedOp(access).offset())));
    }
    const BufferUses uses(loop);
    if (llvm::any_of(loop.body(), [&](const Op *op) {
          return op->kind == OpKind::LoadScalar && uses.written.contains(op->operands[0]);
        }))
      return;
    std::erase_if(loop.body(), [](const Op *op) { return op->kind == OpKind::Nest; });
    region.insert(region.begin() + static_cast<ptrdiff_t>(position) + 1, gathers.begin(), gathers.end());
    for (Op *gather : gathers)
      eraseOverwrittenFill(region, gather);
  }

  /// Leaves the fill without a store, so that positions in `region` stay as they are.
  static void eraseOverwrittenFill(Region &region, Op *gather) {
    const Access written = accessesOf(*gather).back();
    if (written.offset != 0 || written.dtype != written.buffer->type.dtype ||
        product(written.extent) != product(written.buffer->type.shape))
      return;
    for (Op *earlier : llvm::reverse(llvm::make_range(region.begin(), llvm::find(region, gather)))) {
      if (!BufferUses(*earlier).all.contains(written.buffer))
        continue;
      if (earlier->kind == OpKind::Nest && earlier->body().size() == 2 &&
          earlier->body()[0]->kind == OpKind::Full)
        earlier->body().clear();
      return;
    }
  }

  Function &kernel;
  llvm::DenseMap<const SymNode *, const Op *> entries; ///< By their variables.
};

} // namespace

void joinPageCopies(Function &kernel) {
  Joiner joiner(kernel);
  walkRegions(kernel.body, [&](Region &region) { joiner.joinIn(region); });
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
