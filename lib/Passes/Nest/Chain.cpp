#include "Passes/Nest/Chain.h"

#include "IR/Cloner.h"
#include "IR/Nz.h"
#include "IR/Scales.h"
#include "Passes/Nest/Nest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

/// How many operations on each side of the seed are looked at, so that compile time stays linear.
constexpr ptrdiff_t FarthestMember = 32;

/// Whether the positions of `op` on `axis` are those of its nest. An operand of a product has its depth
/// in place of the rows or the columns.
bool followsAxis(const Op &nest, const Op &op, int axis) {
  const Op *product = matmulOf(nest);
  const int columns = static_cast<int>(NestOp(nest).extent().size()) - 1;
  for (size_t i = 0; product && i < product->operands.size(); ++i)
    if (op.result == product->operands[i] && axis == (isOnLeft(i) ? columns : columns - 1))
      return false;
  return (op.result ? op.result->type.valid[axis] : ExtentOp(op).extent()[axis]) != 1;
}

/// A hint says how its author wants the nest cut.
bool canBeCut(const Op &op) {
  if (op.kind != OpKind::Nest || !op.hint.empty())
    return false;
  const Op *product = matmulOf(op);
  return !product || (!product->cubeHint && product->operands[0] != product->operands[1]);
}

/// Makes two axes of one. The second has `inner` positions.
void splitAxis(Op &nest, int axis, Sym outer, Sym inner) {
  llvm::SmallVector<int> sources = llvm::to_vector(llvm::seq(static_cast<int>(NestOp(nest).extent().size())));
  sources.insert(sources.begin() + axis, UnitAxis);
  remapAxes(nest, sources);
  walk({&nest}, [&](Op &op) {
    forEachExtent(op, [&](Syms &extent) {
      if (extent[axis + 1] != 1)
        std::tie(extent[axis], extent[axis + 1]) = std::pair(outer, inner);
    });
    if (op.has(trait::Strided)) {
      Syms strides(StridedOp(op).strides());
      strides[axis] = strides[axis + 1] * inner;
      op.set(attr::strides(strides));
    }
  });
}

/// Makes a batch of a product's columns, with `width` of them in each matrix.
void foldColumns(Op &nest, int64_t width) {
  const int columns = static_cast<int>(NestOp(nest).extent().size()) - 1;
  const Sym parts = floorDiv(NestOp(nest).extent()[columns], width);
  Region narrowed{&nest};
  Syms strides;
  for (Op *op : nest.body()) {
    const bool follows = followsAxis(nest, *op, columns);
    if (follows)
      narrowed.push_back(op);
    if (op->has(trait::Strided))
      strides.push_back(follows ? StridedOp(op).strides()[columns] * width : 0);
  }
  for (Op *op : narrowed)
    forEachExtent(*op, [&](Syms &sizes) { sizes[columns] = width; });
  addOuterAxis(nest, parts, strides);
}

/// A nest is shared out along its first axis, so that one should not have a single position.
void dropUnitAxes(Op &nest) {
  const int rank = static_cast<int>(NestOp(nest).extent().size());
  llvm::SmallVector<int> kept;
  for (int axis = 0; axis < rank; ++axis)
    if (NestOp(nest).extent()[axis] != 1 || isSingledOut(nest, axis) ||
        (matmulOf(nest) ? axis >= rank - 2 : kept.empty() && axis == rank - 1))
      kept.push_back(axis);
  remapAxes(nest, kept);
}

/// Whether strips that are `distance` elements apart would start inside the boxes of an operand in NZ.
bool splitsBoxes(const Access &access, int axis, Sym distance) {
  if (access.op->kind != OpKind::LoadNz)
    return false;
  return !provablyDivisible(distance, access.strides[axis] == 1 ? nzPanelWidth(access.dtype)
                                                                : NzRows * LoadNzOp(access.op).pitch());
}

bool isWritten(const auto &uses) {
  return llvm::any_of(uses, [](const auto &use) { return use.access.isWrite; });
}

} // namespace

std::optional<int64_t> widthOfParts(const Region &region, const Op &product) {
  constexpr int64_t MostParts = 4;
  const std::vector<Access> own = accessesOf(product);
  const std::optional<int64_t> columns = NestOp(product).extent().back().constant();
  if (!columns || matmulOf(product)->operands.size() != 2 || llvm::any_of(own, [](const Access &access) {
        return access.isRemapped() || access.op->has(trait::Indexed);
      }))
    return std::nullopt;
  const auto next = llvm::find(region, &product) + 1;
  for (const Op *op : llvm::make_range(next, next + std::min(region.end() - next, FarthestMember)))
    for (const Access &access : op->kind == OpKind::Nest ? accessesOf(*op) : std::vector<Access>())
      if (access.buffer == own.back().buffer) {
        const int64_t width = access.extent.back().constant().value_or(0);
        const bool isPart =
            width > 1 && width < *columns && *columns % width == 0 && *columns <= MostParts * width;
        return isPart ? std::optional(width) : std::nullopt;
      }
  return std::nullopt;
}

BufferCounts countBufferUses(const Region &region) {
  BufferCounts counts;
  walk(region, [&](const Op &op) {
    for (const Value *operand : op.operands)
      if (operand->type.isBuffer())
        ++counts[operand];
  });
  return counts;
}

BufferCounts countBufferWrites(const Region &region) {
  BufferCounts counts;
  walk(region, [&](const Op &op) {
    if (op.has(trait::Writes))
      ++counts[op.operands.back()];
  });
  return counts;
}

Chain::Chain(Function &kernel, const Region &region, Op &seed, llvm::ArrayRef<Cut> cuts,
             const BufferCounts &counts, llvm::function_ref<bool(const Op &)> admits)
    : kernel(kernel), cuts(cuts), counts(counts) {
  const auto at = llvm::find(region, &seed);
  const auto first = at - std::min(at - region.begin(), FarthestMember);
  window.assign(first, at + std::min(region.end() - at, FarthestMember));
  windowUses.resize(window.size());
  Member member{static_cast<size_t>(at - first), &seed, &seed, {}};
  int addedAxes = 0;
  if (const auto *inParts = llvm::find_if(cuts, [](const Cut &cut) { return cut.width; });
      inParts != cuts.end()) {
    Region scratch;
    member.nest = Cloner().clone(Builder(kernel, scratch), seed);
    foldColumns(*member.nest, inParts->width);
    addedAxes = 1;
  }
  for (const Cut &cut : cuts) {
    extents.push_back(NestOp(member.nest).extent()[cut.axis + addedAxes]);
    member.places.push_back({cut.axis + addedAxes, 1});
  }
  if (!canBeCut(seed) || !tryToAdd(std::move(member)))
    return;
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t position = 0; position < window.size(); ++position)
      grew |= (!admits || admits(*window[position])) && tryToAdd(position);
  }
}

const BufferUses &Chain::usesAt(size_t position) const {
  std::optional<BufferUses> &known = windowUses[position];
  return known ? *known : known.emplace(*window[position]);
}

bool Chain::tryToAdd(size_t position) {
  Op &op = *window[position];
  if (!canBeCut(op) || llvm::any_of(members, [&](const Member &member) { return member.original == &op; }))
    return false;
  // A buffer that passes between the nest and the chain shows where the cuts fall.
  const auto passesBetween = [&](Value *buffer) {
    const auto known = uses.find(buffer);
    return known != uses.end() && (usesAt(position).written.contains(buffer) || isWritten(known->second));
  };
  const auto *link = llvm::find_if(usesAt(position).all, passesBetween);
  if (link == usesAt(position).all.end())
    return false;
  Region scratch;
  Member member{position, &op, Cloner().clone(Builder(kernel, scratch), op), {}};
  for (size_t cut = 0; cut < cuts.size(); ++cut) {
    const std::optional<Place> place = placeOf(member, cut, uses[*link].front());
    if (!place)
      return false;
    member.places.push_back(*place);
  }
  return tryToAdd(std::move(member));
}

std::optional<Chain::Place> Chain::placeOf(Member &member, size_t cut, const Use &known) const {
  Op &nest = *member.nest;
  const std::vector<Access> accesses = accessesOf(nest);
  const Access &access =
      *llvm::find_if(accesses, [&](const Access &each) { return each.buffer == known.access.buffer; });
  for (int axis = 0; axis < std::ssize(NestOp(nest).extent()) && known.pitch(cut) != 0; ++axis) {
    if (access.strides[axis] == 0 || !followsAxis(nest, *access.op, axis) || sweptAxisOf(nest) == axis)
      continue;
    const std::optional<Sym> span = divideExactly(known.pitch(cut), access.strides[axis]);
    // An axis that has an earlier cut can take this one within that cut's span.
    const auto *holder = llvm::find_if(member.places, [&](const Place &place) { return place.axis == axis; });
    const bool isTaken = holder != member.places.end();
    const Sym room = isTaken ? holder->span : NestOp(nest).extent()[axis];
    const std::optional<Sym> repeats = span ? divideExactly(room, extents[cut] * *span) : std::nullopt;
    if (!repeats || (isSingledOut(nest, axis) && (isTaken || *repeats != 1)))
      continue;
    if (!isTaken && *repeats == 1)
      return Place{axis, *span};
    const Sym inner = extents[cut] * *span;
    const std::optional<Sym> outer = divideExactly(NestOp(nest).extent()[axis], inner);
    if (matmulOf(nest) || !outer)
      continue;
    splitAxis(nest, axis, *outer, inner);
    for (Place &place : member.places) {
      place.span = place.axis == axis ? *repeats : place.span;
      place.axis += place.axis > axis;
    }
    return Place{axis + 1, *span};
  }
  return std::nullopt;
}

bool Chain::tryToAdd(Member member) {
  Uses grown = uses;
  for (const Access &access : accessesOf(*member.nest)) {
    Use &use = grown[access.buffer].emplace_back(Use{access, {}});
    for (const Place &place : member.places)
      use.places.push_back(followsAxis(*member.nest, *access.op, place.axis) ? std::optional(place)
                                                                             : std::nullopt);
    for (auto [index, cut] : llvm::enumerate(cuts))
      if (use.places[index] && splitsBoxes(access, use.places[index]->axis, use.pitch(index) * cut.size))
        return false;
  }
  for (Value *buffer : usesAt(member.position).all)
    if (isWritten(grown[buffer]) && !stripsAreApart(grown[buffer]))
      return false;
  std::vector<Member> all = members;
  all.insert(llvm::find_if(all, [&](const Member &other) { return other.position > member.position; }),
             std::move(member));
  if (!followers(all))
    return false;
  members = std::move(all);
  uses = std::move(grown);
  return true;
}

Sym Chain::periodOf(llvm::ArrayRef<Use> ofBuffer, size_t cut) const {
  const Use &first = ofBuffer.front();
  const Sym pitch = first.pitch(cut), needed = pitch * extents[cut];
  const Value &buffer = *first.access.buffer;
  if (!buffer.definer || pitch == 0 || divideExactly(product(buffer.type.shape), needed))
    return needed;
  Sym inner = 1;
  for (Sym size : llvm::reverse(buffer.type.shape)) {
    const std::optional<Sym> room = divideExactly(inner = inner * size, pitch);
    if (room && provablyLessOrEqual(extents[cut], *room))
      return inner;
  }
  return needed;
}

// Each element must belong to one position of each cut, whichever access reaches it. That holds if the other
// axes either stay within one pitch, or step over all positions at once.
bool Chain::stripsAreApart(llvm::ArrayRef<Use> ofBuffer) const {
  const Use &first = ofBuffer.front();
  const Sym base = first.access.buffer->definer ? 0 : first.access.offset;
  for (size_t cut = 0; cut < cuts.size(); ++cut)
    for (const Use &use : ofBuffer) {
      const Access &access = use.access;
      const Sym pitch = use.pitch(cut), period = periodOf(ofBuffer, cut);
      if (pitch == 0 || pitch != first.pitch(cut) || access.op->has(trait::Indexed) || access.isRemapped() ||
          sizeOf(access.dtype) != sizeOf(access.buffer->type.dtype))
        return false;
      if (ofBuffer.size() == 1)
        continue;
      const Sym start = divideExactly(access.offset - base, period) ? 0 : access.offset - base;
      Sym last = start;
      for (int axis = 0; axis < std::ssize(access.strides); ++axis) {
        const Sym stride = access.strides[axis];
        if (!provablyNonNegative(stride))
          return false;
        if (axis == use.places[cut]->axis)
          last = last + stride * (use.places[cut]->span - 1);
        else if (!divideExactly(stride, period))
          last = last + stride * (access.extent[axis] - 1);
      }
      if (!provablyNonNegative(start) || !provablyLess(last, pitch))
        return false;
    }
  return true;
}

std::optional<Region> Chain::followers(llvm::ArrayRef<Member> all) const {
  std::vector<size_t> passed, delayed;
  const auto conflicts = [&](size_t position, llvm::ArrayRef<size_t> others) {
    return llvm::any_of(others, [&](size_t other) { return usesAt(other).conflictsWith(usesAt(position)); });
  };
  Region ops;
  for (size_t position = all.front().position; !all.empty(); ++position) {
    Op *op = window[position];
    bool isSequenced = false;
    walk({op}, [&](const Op &nested) { isSequenced |= nested.has(trait::Sequenced); });
    if (position == all.front().position) {
      if (conflicts(position, delayed))
        return std::nullopt;
      passed.push_back(position);
      all = all.drop_front();
    } else if (isSequenced || conflicts(position, passed) || conflicts(position, delayed)) {
      // Anything else may define a scalar, or check one, for what comes later.
      if (op->kind != OpKind::Nest)
        return std::nullopt;
      delayed.push_back(position);
      ops.push_back(op);
    }
  }
  return ops;
}

Region Chain::nests() const {
  Region ops;
  for (const Member &member : members)
    ops.push_back(member.original);
  return ops;
}

bool Chain::owns(Value *buffer) const {
  const auto known = uses.find(buffer);
  if (known == uses.end() || !llvm::is_contained(window, buffer->definer) ||
      counts.lookup(buffer) != std::ssize(known->second) || !isWritten(known->second) ||
      known->second.size() == 1)
    return false;
  return llvm::all_of(llvm::seq(cuts.size()), [&](size_t cut) {
    return divideExactly(product(buffer->type.shape), periodOf(known->second, cut)).has_value();
  });
}

Sym Chain::wholeStrips() const {
  Sym strips = 1;
  for (auto [cut, extent] : llvm::zip(cuts, extents))
    strips = strips * floorDiv(extent, cut.size);
  return strips;
}

Sym Chain::allStrips() const {
  Sym strips = 1;
  for (auto [cut, extent] : llvm::zip(cuts, extents))
    strips = strips * ceilDiv(extent, cut.size);
  return strips;
}

Sym Chain::shrunk(Sym distance, Value *buffer) const {
  const Use &use = uses.find(buffer)->second.front();
  const auto periodOf = [&](size_t cut) { return this->periodOf(uses.find(buffer)->second, cut); };
  // The outermost cut that the distance steps over. Its pitch steps over those inside it.
  std::optional<size_t> outer;
  for (size_t cut = 0; cut < cuts.size(); ++cut)
    if (divideExactly(distance, periodOf(cut)) && (!outer || divideExactly(use.pitch(cut), periodOf(*outer))))
      outer = cut;
  if (!outer || distance == 0)
    return distance;
  return *divideExactly(distance, periodOf(*outer)) * cuts[*outer].size * shrunk(use.pitch(*outer), buffer);
}

Sym Chain::elementsOfStrip(Value *buffer) const {
  const Sym whole = product(buffer->type.shape), strip = shrunk(whole, buffer);
  // There may be too few rows to fill even one strip.
  return cuts.size() == 1 && whole == periodOf(uses.find(buffer)->second, 0) ? min(strip, whole) : strip;
}

void Chain::narrow(Op &nest, const Member &member, llvm::ArrayRef<Sym> starts) const {
  for (auto [place, cut, extent, start] : llvm::zip(member.places, cuts, extents, starts)) {
    const int axis = place.axis;
    const bool isEven = provablyDivisible(extent, cut.size);
    const Sym first = start * place.span,
              own = (isEven ? cut.size : min(cut.size, extent - start)) * place.span;
    Region moving{&nest};
    llvm::copy_if(nest.body(), std::back_inserter(moving),
                  [&](Op *op) { return followsAxis(nest, *op, axis); });
    for (Op *op : moving) {
      forEachExtent(*op, [&](Syms &sizes) { sizes[axis] = own; });
      if (op->has(trait::Strided) && !owns(StridedOp(op).buffer()))
        op->set(attr::offset(StridedOp(op).offset() + first * StridedOp(op).strides()[axis]));
      if (op->kind == OpKind::Iota && IotaOp(op).axis() == axis)
        op->set(attr::start(IotaOp(op).start() + first));
    }
  }
  // A strip exists, so a depth that is no less than what was cut is not 0.
  if (const Op *product = matmulOf(nest)) {
    const Sym depth = MatmulOp(product).left()->type.valid.back();
    if (llvm::any_of(extents, [&](Sym extent) { return provablyLessOrEqual(extent, depth); }))
      for (Value *operand : llvm::ArrayRef(product->operands).take_front(2))
        forEachExtent(*operand->definer, [&](Syms &sizes) {
          sizes.end()[operand == product->operands[0] ? -1 : -2] = max(depth, 1);
        });
  }
  dropUnitAxes(nest);
}

Op &Chain::buildLoops(const Builder &outside) const {
  Builder builder = outside;
  Region loops;
  Syms starts;
  for (auto [cut, extent] : llvm::zip(cuts, extents)) {
    Op *loop = loops.emplace_back(builder.loop("strip", 0, extent, cut.size));
    loop->set(attr::independent(true));
    starts.push_back(*loop->variable);
    builder = builder.into(loop->body());
  }
  llvm::DenseMap<const Value *, Value *> homes;
  for (Value *buffer : llvm::make_first_range(uses))
    if (owns(buffer))
      homes[buffer] = builder.like(*buffer->definer).alloc(buffer->type.dtype, {elementsOfStrip(buffer)});
  for (const Member &member : members) {
    Op &nest = *Cloner().clone(builder, *member.nest);
    narrow(nest, member, starts);
    for (Op *op : nest.body())
      for (Value *&operand : op->operands) {
        if (!homes.contains(operand))
          continue;
        Syms strides;
        for (Sym stride : StridedOp(op).strides())
          strides.push_back(shrunk(stride, operand));
        op->set(attr::strides(strides));
        op->set(attr::offset(shrunk(StridedOp(op).offset(), operand)));
        operand = homes[operand];
      }
  }
  return *loops.front();
}

Region::iterator Chain::extract(Region &region, Region &extracted) const {
  const Region own = nests(), later = followers(members).value();
  const auto isTaken = [&](Op *op) {
    return llvm::is_contained(own, op) || (op->result && owns(op->result));
  };
  llvm::copy_if(window, std::back_inserter(extracted), isTaken);
  const auto end = llvm::find(region, own.back()) + 1;
  const auto place = std::remove_if(llvm::find(region, window.front()), end,
                                    [&](Op *op) { return isTaken(op) || llvm::is_contained(later, op); });
  return region.erase(llvm::copy(later, place), end) - std::ssize(later);
}

} // namespace ptoc
