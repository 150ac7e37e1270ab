// form-nests: folds views and expressions into loop nests over memory. A nest does its body at every point of
// its extent, and a view becomes the offset and the strides of a load.
//
//   %0 = read %x : f32[64, 256]        nest extent=[32, 256] {
//   %1 = view %0 offset=[32, 0]          %0 = load %x offset=8192 strides=[256, 1]
//   %2 = exp %1                =>        %1 = exp %0
//   write %2, %y                         store %1, %y offset=0 strides=[256, 1]
//                                      }
//
// A value that must be stored, such as a sum or a product of matrices, gets a temporary and a nest of its
// own. Laziness.h decides which those are, and `fuse` removes many of the temporaries again.
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Laziness.h"
#include "Passes/Nest/MatmulNest.h"
#include "Passes/Nest/NestBuilder.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

#include <unordered_map>

namespace ptoc {
namespace {

bool isEmpty(llvm::ArrayRef<Sym> extent) { return llvm::is_contained(extent, Sym(0)); }

/// Whether a load of the nests could see, or miss, a store to `written` at another point.
bool readsOtherPoints(const Region &nests, const Access &written) {
  return llvm::any_of(nests, [&](const Op *nest) {
    const std::vector<Access> accesses = accessesOf(*nest);
    return llvm::any_of(llvm::drop_end(accesses), [&](const Access &load) {
      return !coincide(load, accesses.back()) && !provablyDisjoint(load, written);
    });
  });
}

/// Turns each write, and each value that must be stored, into a nest at its own place in the program.
class NestFormer final : public ValueHomes {
public:
  NestFormer(Program &program, Function &kernel, const TargetModel &target, Diagnostics &diagnostics)
      : program(program), kernel(kernel), target(target), diagnostics(diagnostics),
        laziness(kernel, target.largestNest() / 2) {}

  void run() {
    walk(kernel.body, [&](Op &op) { lower(op); });
    walkRegions(kernel.body, [&](Region &region) {
      for (const Op *op : std::exchange(region, {}))
        llvm::append_range(region, replacements[op]);
    });
  }

  bool isLazy(Value *value, const Op &user) const override {
    return !homes.contains(value) && !laziness.isStale(value, user);
  }

  bool isView(const Value *value) const override { return laziness.isView(value); }

  StridedView locate(Value *value, const Op &user) override {
    const Op &op = *value->definer;
    if (!isLazy(value, user))
      return storeSnapshot(value);
    if (op.kind == OpKind::Read)
      return StridedView::whole(op.operands[0]);
    // A window of something computed is cheaper to store than the whole.
    if (!op.has(trait::Layout) || (op.kind == OpKind::View && !laziness.isView(value)))
      return store(value);
    if (const std::optional<StridedView> view = locate(op.operands[0], user).through(op))
      return *view;
    return *store(op.operands[0]).through(op, /*isWhole=*/true);
  }

  StridedView store(Value *value) override {
    if (Value *home = homes.lookup(value))
      return StridedView::whole(home);
    const Op &op = *value->definer;
    const StridedView home = StridedView::whole(builderAt(op).alloc(value->type.dtype, value->type.shape));
    Region nests;
    const Builder builder = builderAt(op).into(nests);
    if (op.kind == OpKind::Reduce || op.kind == OpKind::Cumsum)
      buildReduction(builder, op, home);
    else if (op.kind == OpKind::Matmul)
      buildMatmulNest(builder, op, home, *this, target.widensMatmulOperands());
    else
      buildWrite(nests, op, value, home, value->type.valid);
    llvm::append_range(replacements[&op], nests);
    homes[value] = home.buffer;
    return home;
  }

private:
  Builder builderAt(const Op &op) { return Builder(kernel, replacements[&op]).like(op); }

  void lower(Op &op) {
    if (op.kind == OpKind::Write)
      lowerWrite(op);
    else if (op.kind == OpKind::Scatter)
      lowerScatter(op);
    else if (op.kind == OpKind::Element)
      lowerScalar(op);
    else if (op.kind == OpKind::PrintTensor)
      lowerPrint(op);
    else if (!op.result || op.result->type.isBuffer())
      replacements[&op].push_back(&op);
    else if (laziness.isStored(op.result))
      store(op.result);
  }

  StridedView storeSnapshot(Value *value) {
    constexpr int64_t LargestQuietCopy = 1 << 20;
    const int64_t bytes = mostElements({mostElements(value->type.valid), sizeOf(value->type.dtype)});
    if (!homes.contains(value) && laziness.isView(value) && bytes > LargestQuietCopy) {
      Diagnostic warning = diagnose(
          value->definer->location, ErrorCode::ForcedCopy,
          "this snapshot is copied, and may exceed 1 MiB, as its buffer is written while it is still needed");
      warning.fix = "take the view after the write, or take only the part that is needed";
      diagnostics.warn(std::move(warning));
    }
    return store(value);
  }

  /// Writes `extent` elements of `value`, from `origin`, in as many nests as it takes to fold its concats.
  void buildCopy(Region &out, const Op &root, Value *value, const StridedView &to, Syms extent,
                 Syms origin = {}, int cutsLeft = 3) {
    if (isEmpty(extent))
      return;
    origin.resize(extent.size());
    NestBuilder nest(builderAt(root).into(out), *this, root, extent, 0, cutsLeft > 0);
    nest.store(nest.compute(value, nest.points(origin)), to, nest.points(origin));
    const std::optional<NestBuilder::Cut> cut = nest.wantedCut();
    if (!cut)
      return passOnHint(nest, root);
    out.pop_back();
    const Sym whole = extent[cut->axis];
    extent[cut->axis] = min(whole, cut->position);
    buildCopy(out, root, value, to, extent, origin, cutsLeft - 1);
    extent[cut->axis] = max(whole - cut->position, 0);
    origin[cut->axis] = origin[cut->axis] + cut->position;
    buildCopy(out, root, value, to, extent, origin, cutsLeft - 1);
  }

  /// As `buildCopy`, but an outermost concat or reshape folds into the destination.
  void buildWrite(Region &out, const Op &root, Value *value, const StridedView &to, Syms extent) {
    const Op &op = *value->definer;
    const bool folds =
        isLazy(value, root) && llvm::none_of(llvm::zip(value->type.shape, extent), [](auto sizes) {
          return std::get<0>(sizes) == 1 && std::get<1>(sizes).range().high > 1;
        });
    if (folds && op.kind == OpKind::Concat) {
      const int axis = AxisOp(op).axis();
      const Sym length = extent[axis];
      Syms start(extent.size(), 0);
      for (Value *piece : op.operands) {
        extent[axis] = max(0, min(piece->type.valid[axis], length - start[axis]));
        buildWrite(out, root, piece, to.at(start), extent);
        start[axis] = start[axis] + piece->type.shape[axis];
      }
      return;
    }
    if (folds && op.kind == OpKind::Reshape && extent == value->type.valid && !axesKeptBy(op)) {
      const Type &source = op.operands[0]->type;
      const std::optional<StridedView> view = to.reshaped(value->type.shape, source.shape);
      if (view && product(source.valid) == product(extent))
        return buildWrite(out, root, op.operands[0], *view, source.valid);
    }
    buildCopy(out, root, value, to, std::move(extent));
  }

  /// Also a scan, whose result keeps the axis.
  void buildReduction(const Builder &builder, const Op &op, const StridedView &home) {
    const int axis = AxisOp(op).axis();
    Syms extent = op.result->type.valid;
    extent[axis] = op.operands[0]->type.valid[axis];
    NestBuilder nest(builder, *this, op, extent);
    NestBuilder::Index points = nest.points();
    if (!op.hint.empty()) {
      nest.hinted = &op;
      nest.hintedIndex = points;
    }
    Value *x = nest.compute(op.operands[0], points);
    if (const int swept = nest.sweep(axis); swept >= 0)
      x = op.kind == OpKind::Cumsum ? nest.scan(x, swept)
                                    : nest.body().reduce(ReductionOp(op).reduction(), x, swept);
    if (op.kind == OpKind::Reduce)
      points[axis] = {};
    nest.store(x, home, points);
    passOnHint(nest, op);
  }

  void lowerWrite(const Op &op) {
    Value *value = op.operands[0];
    const StridedView to = StridedView::whole(op.operands[1]).windowOf(op);
    const Syms extent(ExtentOp(op).extent());
    Region nests;
    buildWrite(nests, op, value, to, extent);
    if (readsOtherPoints(
            nests, {nullptr, to.buffer, value->type.dtype, to.offset, to.strides, extent, true, false})) {
      nests.clear();
      storeSnapshot(value);
      buildWrite(nests, op, value, to, extent);
    }
    llvm::append_range(replacements[&op], nests);
  }

  Region buildScatter(const Op &op) {
    const int axis = AxisOp(op).axis();
    Region nests;
    NestBuilder nest(builderAt(op).into(nests), *this, op, ExtentOp(op).extent());
    nest.sweep(axis);
    Value *x = nest.compute(op.operands[0], nest.points()),
          *indices = nest.compute(op.operands[1], nest.points());
    Op *store = nest.scatter(x, indices, {op.operands[2], 0, contiguousStrides(ScatterOp(op).shape())}, axis,
                             ScatterOp(op).shape()[axis]);
    for (const Attr *option : {op.find(attr::add), op.find(attr::skip)})
      if (option)
        store->set(*option);
    passOnHint(nest, op);
    return nests;
  }

  void lowerScatter(const Op &op) {
    Region nests = buildScatter(op);
    if (readsOtherPoints(nests, accessesOf(*nests[0]).back())) {
      store(op.operands[0]);
      store(op.operands[1]);
      nests = buildScatter(op);
    }
    llvm::append_range(replacements[&op], nests);
  }

  void lowerScalar(const Op &op) {
    const StridedView element = locate(op.operands[0], op).at(ElementOp(op).index());
    const DType dtype = op.operands[0]->type.dtype;
    builderAt(op)
        .op(OpKind::LoadScalar, {element.buffer}, {attr::offset(element.offset), attr::dtype(dtype)})
        ->variable = op.variable;
  }

  void lowerPrint(const Op &op) {
    const Type &type = op.operands[0]->type;
    const StridedView view = locate(op.operands[0], op);
    builderAt(op).op(OpKind::PrintMemory, {view.buffer},
                     {attr::offset(view.offset), attr::strides(view.strides), attr::shape(type.shape),
                      attr::extent(type.valid), attr::dtype(type.dtype)});
  }

  /// Gives the nest a hint in terms of its own axes.
  void passOnHint(NestBuilder &builder, const Op &root) {
    Op &nest = builder.nest();
    nest.hint = {};
    if (!builder.hinted && root.hint.size() == builder.points().size()) {
      builder.hinted = &root;
      builder.hintedIndex = builder.points();
    }
    if (!builder.hinted || !target.honoursHints())
      return;
    const llvm::ArrayRef<int64_t> given = builder.hinted->hint;
    const size_t rank = builder.hintedIndex.size();
    Syms used(rank - std::min(rank, given.size()), 1);
    llvm::append_range(used, given.take_back(rank));
    if (given.size() != rank)
      diagnostics.warn(diagnose(builder.hinted->location, ErrorCode::TileHintAdjusted,
                                "the tile hint " + str(Syms(given.begin(), given.end())) + " has rank " +
                                    std::to_string(given.size()) + ", but this operation has rank " +
                                    std::to_string(rank) + "; using " + str(used)));
    std::vector<int64_t> hint(NestOp(nest).extent().size(), 1);
    for (auto [coordinate, size] : llvm::zip(builder.hintedIndex, used))
      if (!coordinate.terms.empty())
        hint[coordinate.terms.back().axis] = *size.constant();
    nest.hint = program.saveHint(std::move(hint));
  }

  Program &program;
  Function &kernel;
  const TargetModel &target;
  Diagnostics &diagnostics;
  Laziness laziness;
  llvm::DenseMap<const Value *, Value *> homes;
  std::unordered_map<const Op *, Region> replacements; // Builders point into it while it grows.
};

} // namespace

void formNests(Program &program, const TargetModel &target, Diagnostics &diagnostics) {
  for (const auto &kernel : program.kernels)
    NestFormer(program, *kernel, target, diagnostics).run();
}

} // namespace ptoc
