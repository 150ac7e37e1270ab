#include "IR/CheckGm.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

/// Where each tensor now is, and from which step of the kernel to which it is live.
struct GmSharingCheck::Tenancy {
  struct Stay {
    const Tensor *tensor = nullptr;
    const Value *home = nullptr;
    size_t first = SIZE_MAX, last = 0;
  };

  [[noreturn]] static void fail(const Tensor &tensor, const std::string &problem,
                                const Tensor *other = nullptr) {
    Diagnostic diagnostic =
        diagnose(tensor.alloc->location, ErrorCode::CompilerBug, "this temporary " + problem);
    if (other)
      diagnostic.notes.push_back({pointOf(other->alloc->location), "the other is here"});
    throw Error(std::move(diagnostic));
  }

  void follow(const Region &region) {
    for (const Op *op : region) {
      const size_t step = ++steps;
      if (const auto found = check.meant.find(op); found != check.meant.end())
        for (const auto [number, home] : llvm::zip_equal(found->second, op->operands))
          if (number >= 0)
            use(number, home, step);
      if (op->kind == OpKind::For)
        followLoop(*op, step);
      else
        llvm::for_each(op->regions, [&](const Region &nested) { follow(nested); });
    }
  }

  /// What was allocated outside a loop may be carried from trip to trip, so it is live throughout.
  void followLoop(const Op &loop, size_t start) {
    carried.emplace_back();
    follow(loop.body());
    for (Stay *stay : carried.back()) {
      stay->first = std::min(stay->first, start);
      stay->last = steps;
    }
    carried.pop_back();
  }

  void use(int number, const Value *home, size_t step) {
    const Tensor &tensor = check.tensors[number];
    Stay &stay = stays[number];
    if (stay.home && stay.home != home)
      fail(tensor, "lies in two buffers");
    stay = {&tensor, home, std::min(stay.first, step), step};
    if (carried.size() > tensor.loopDepth)
      carried[tensor.loopDepth].push_back(&stay);
  }

  const GmSharingCheck &check;
  std::vector<Stay> stays = std::vector<Stay>(check.tensors.size());
  std::vector<std::vector<Stay *>> carried = {}; ///< For each loop around the step at hand.
  size_t steps = 0;
};

GmSharingCheck::GmSharingCheck(const Function &kernel) : kernel(kernel) { remember(kernel.body, 0); }

void GmSharingCheck::remember(const Region &region, size_t loopDepth) {
  for (const Op *op : region) {
    if (op->kind == OpKind::Alloc) {
      numbers[op->result] = static_cast<int>(tensors.size());
      tensors.push_back({op, op->result->type.bytes(), loopDepth});
    }
    for (const Value *operand : op->operands)
      meant[op].push_back(numbers.contains(operand) ? numbers.lookup(operand) : -1);
    for (const Region &nested : op->regions)
      remember(nested, loopDepth + (op->kind == OpKind::For));
  }
}

void GmSharingCheck::verify() const {
  using Stay = Tenancy::Stay;
  Tenancy tenancy{*this};
  tenancy.follow(kernel.body);
  std::erase_if(tenancy.stays, [](const Stay &stay) { return !stay.home; });
  std::ranges::stable_sort(tenancy.stays, {}, &Stay::first);

  llvm::DenseMap<const Value *, const Stay *> latest;
  for (const Stay &stay : tenancy.stays) {
    if (!stay.home->definer)
      Tenancy::fail(*stay.tensor, "overlaps a parameter");
    if (!provablyLessOrEqual(stay.tensor->bytes, stay.home->type.bytes()))
      Tenancy::fail(*stay.tensor, "may be larger than the buffer that it shares");
    if (const Stay *earlier = std::exchange(latest[stay.home], &stay); earlier && earlier->last >= stay.first)
      Tenancy::fail(*stay.tensor, "shares its memory with another that is still needed", earlier->tensor);
  }
}

} // namespace ptoc
