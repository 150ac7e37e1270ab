#include "Runtime/CApi/Compiled.h"

namespace ptoc::capi {
namespace {

bool takes(const Signature &layout, std::span<const Placement> places) {
  for (size_t i = 0; i < places.size(); ++i) {
    const ParameterInfo &parameter = layout.parameters[i];
    if (places[i].bytes == 0)
      continue;
    if (places[i].sharedWith != parameter.sharedWith ||
        (!parameter.sharedWith && places[i].stridedAxes() > parameter.stridedAxes.value_or(0)))
      return false;
  }
  return true;
}

uint32_t countStrides(const Signature &layout) {
  uint32_t count = 0;
  for (const ParameterInfo &parameter : layout.parameters)
    count += parameter.stridedAxes.value_or(0);
  return count;
}

/// Python reads the fix, and follows it.
[[noreturn]] void refuseLayout(const Signature &dense, std::span<const Placement> places) {
  std::string items, problems;
  const ParameterInfo *first = nullptr;
  for (size_t i = 0; i < places.size(); ++i) {
    const std::string &name = dense.parameters[i].name;
    const std::optional<uint32_t> output = places[i].sharedWith;
    if (!output && places[i].stridedAxes() == 0)
      continue;
    items += first ? "," : "";
    problems += first ? " and " : "";
    first = first ? first : &dense.parameters[i];
    if (output) {
      items += dense.parameters[*output].name + "=" + name;
      problems += "the output '" + dense.parameters[*output].name + "' shares memory with '" + name + "'";
    } else {
      items += name + "/" + std::to_string(places[i].stridedAxes());
      problems += "'" + name + "' is not contiguous";
    }
  }
  throw argumentError(*first, problems + ", and the module has no layout for that",
                      "compile it with --layout=" + dense.name + ":" + items);
}

} // namespace

void linkLayout(Compiled &dense, Compiled &layout) {
  const Signature &from = dense.signature, &to = layout.signature;
  const auto areAlike = [](const ParameterInfo &a, const ParameterInfo &b) {
    return a.name == b.name && a.dtype == b.dtype && a.shape.size() == b.shape.size() &&
           a.isOutput() == b.isOutput();
  };
  for (Reg reg = 0; reg < from.argumentCount(); ++reg)
    if (const std::optional<Reg> found = to.find(from.nameAt(reg)))
      layout.registers.push_back(*found);
  if (layout.registers.size() != from.argumentCount() ||
      !std::ranges::equal(from.parameters, to.parameters, areAlike))
    throw Error(ErrorCode::BadModule, "a layout of '" + from.name + "' has other parameters than the kernel");
  layout.next = dense.next.load();
  dense.next = &layout;
}

const Compiled *chooseLayout(const Compiled &dense, std::span<const Placement> places) {
  if (takes(dense.signature, places))
    return &dense;
  const Compiled *best = nullptr;
  for (const Compiled *layout = dense.next; layout; layout = layout->next)
    if (takes(layout->signature, places) &&
        (!best || countStrides(layout->signature) <= countStrides(best->signature)))
      best = layout;
  if (!best)
    refuseLayout(dense.signature, places);
  return best;
}

void bindLayout(const Compiled &layout, const Compiled::Scratch &dense, Arguments &arguments) {
  const std::vector<ParameterInfo> &parameters = layout.signature.parameters;
  arguments.clear();
  for (Reg reg = 0; reg < layout.registers.size(); ++reg) {
    if (reg >= parameters.size() || !parameters[reg].isTensor())
      arguments.setScalar(layout.registers[reg], dense.arguments.scalars()[reg]);
    else if (const Placement &place = dense.places[reg]; parameters[reg].stridedAxes)
      arguments.setShape(reg, std::span(place.whole).first(place.rank));
  }
  arguments.bind();
  for (size_t i = 0; i < parameters.size(); ++i)
    if (parameters[i].stridedAxes && dense.places[i].stridedAxes() > 0)
      arguments.setCorner(i, dense.places[i].sizes());
}

} // namespace ptoc::capi
