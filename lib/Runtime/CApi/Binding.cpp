#include "Runtime/CApi/Binding.h"

#include "Runtime/CApi/DLPack.h"
#include "Support/Elements.h"
#include "Support/Ranks.h"

#include <random>

namespace ptoc::capi {
namespace {

Reg lookUp(const Signature &signature, const char *name) {
  if (const std::optional<Reg> reg = signature.find(nonNull(name, "an argument's name"));
      reg && !isWorldName(name))
    return *reg;
  throw signatureError(signature, std::string("there is no parameter or dynamic size named '") + name + "'");
}

bool isNullTensor(const ptoc_argument &given) {
  return given.kind == PTOC_ARGUMENT_TENSOR && !given.value.tensor;
}

/// Null for any other kind of argument.
const DLTensor *tensorOf(const ptoc_argument &given) {
  if (given.kind == PTOC_ARGUMENT_CONSTANT)
    return &nonNull(given.value.constant, "a constant")->tensor;
  return given.kind == PTOC_ARGUMENT_TENSOR ? given.value.tensor : nullptr;
}

const Compiled &versionFor(const ptoc_kernel &kernel, std::span<const ptoc_argument> list,
                           bool infersOutputs) {
  size_t lacking = 0;
  for (size_t bit = 0; bit < kernel.optional.size(); ++bit) {
    const ParameterInfo &parameter = *kernel.optional[bit];
    const auto given = std::ranges::find_if(
        list, [&](const ptoc_argument &each) { return each.name && each.name == parameter.name; });
    const bool isInferred = infersOutputs && parameter.kind == ParameterKind::Out;
    lacking |= size_t{given == list.end() ? !isInferred : isNullTensor(*given)} << bit;
  }
  return *kernel.versions[lacking];
}

/// Zeros would send every token to one expert, say.
void fillRandomly(std::span<std::byte> bytes, const ParameterInfo &parameter) {
  std::seed_seq seed(parameter.name.begin(), parameter.name.end());
  std::mt19937 generator(seed);
  std::uniform_real_distribution<float> values(-1, 1);
  for (size_t at = 0; at < bytes.size(); at += sizeOf(parameter.dtype))
    storeFloat(&bytes[at], parameter.dtype, values(generator));
}

} // namespace

Binding::Binding(const ptoc_kernel &kernel, const ptoc_argument *arguments, size_t count, bool infersOutputs)
    : list(count ? nonNull(arguments, "arguments") : nullptr, count),
      dense(versionFor(kernel, list, infersOutputs)), signature(dense.signature),
      denseLoan(dense.scratch, signature), scratch(*denseLoan), chosen(&dense), bound(&scratch.arguments) {
  bound->clear();
  giveRanks();
  for (const ptoc_argument &given : list) {
    // What only an absent tensor declares, as its own name and its sizes, is no longer an argument.
    const bool isLeftOut = &signature != &kernel.signature && given.name && !signature.find(given.name) &&
                           kernel.signature.find(given.name);
    if (!isLeftOut && given.kind != PTOC_ARGUMENT_COMMUNICATOR)
      describe(given);
  }
}

void Binding::giveRanks() {
  ranks::Communicator *ranks = communicatorAmong(list.data(), list.size());
  bound->setRanks(ranks, ranks ? ranks->rank() : 0, ranks ? ranks->size() : 1);
}

void Binding::describe(const ptoc_argument &given) {
  Arguments &arguments = scratch.arguments;
  const Reg reg = lookUp(signature, given.name);
  if (arguments.isGiven(reg))
    throw signatureError(signature, std::string("'") + given.name + "' is given twice");
  const ParameterKind kind = signature.isSize(reg) ? ParameterKind::Int : signature.parameters[reg].kind;
  const bool isInt = kind == ParameterKind::Int, isFloat = kind == ParameterKind::Float;

  const bool isConstant = given.kind == PTOC_ARGUMENT_CONSTANT;
  if (isConstant && !isInt && !isFloat && kind != ParameterKind::In)
    throw argumentError(signature.parameters[reg],
                        std::string("'") + given.name + "' is a constant, but the kernel writes it");
  if ((given.kind == PTOC_ARGUMENT_TENSOR || isConstant) && !isInt && !isFloat)
    takeShape(*nonNull(tensorOf(given), given.name), reg, arguments);
  else if (given.kind == PTOC_ARGUMENT_INT && (isInt || isFloat))
    arguments.setScalar(reg,
                        isInt ? given.value.integer : floatToWord(static_cast<float>(given.value.integer)));
  else if (given.kind == PTOC_ARGUMENT_FLOAT && isFloat)
    arguments.setScalar(reg, floatToWord(static_cast<float>(given.value.real)));
  else
    throw signatureError(signature, std::string("'") + given.name + "' must be given as " +
                                        (isInt     ? "an integer"
                                         : isFloat ? "a number"
                                                   : "a tensor"));
}

std::span<const int64_t> Binding::inferShape(const char *parameter) {
  const Reg reg = lookUp(signature, parameter);
  if (signature.isSize(reg) || !signature.parameters[reg].isTensor())
    throw signatureError(signature, std::string("'") + parameter + "' is not a tensor");
  bound->bindShapes();
  return bound->tensor(reg).shape;
}

void Binding::findSharing() {
  const std::vector<ParameterInfo> &parameters = signature.parameters;
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    for (uint32_t j = 0; parameters[i].isOutput() && j < parameters.size(); ++j) {
      Placement &other = scratch.places[j];
      if (i == j || !scratch.places[i].mayOverlap(other))
        continue;
      if (parameters[j].isOutput() || parameters[j].dtype != parameters[i].dtype ||
          !scratch.places[i].hasSameElements(other))
        throw argumentError(parameters[i],
                            "the output '" + parameters[i].name + "' shares memory with '" +
                                parameters[j].name + "'",
                            "to update a tensor in place, declare it `inout` and pass it once");
      other.sharedWith = i;
    }
  }
}

void Binding::findConstants() {
  for (const ptoc_argument &given : list) {
    if (given.kind != PTOC_ARGUMENT_CONSTANT)
      continue;
    const Reg reg = lookUp(signature, given.name);
    const Placement &place = scratch.places[reg];
    if (place.sharedWith)
      throw argumentError(signature.parameters[reg], std::string("'") + given.name +
                                                         "' is a constant, but it is also the output '" +
                                                         signature.parameters[*place.sharedWith].name + "'");
    // A tensor that does change may lie in the gaps of a strided one.
    if (place.data && place.stridedAxes() == 0)
      constantList.push_back({std::span(place.data, place.bytes), &given.value.constant->copies});
  }
}

void Binding::place() {
  bound->bind();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const TensorArgument &tensor = bound->tensor(i);
    Placement &place =
        scratch.places[i] = {.rank = static_cast<int>(tensor.shape.size()), .bytes = tensor.bytes};
    std::ranges::copy(tensor.shape, place.shape.begin());
    place.whole = place.shape;
  }
  for (const ptoc_argument &given : list) {
    const DLTensor *tensor = tensorOf(given);
    if (!tensor)
      continue;
    const Reg reg = lookUp(signature, given.name);
    scratch.places[reg] = placementOf(*tensor, signature.parameters[reg], bound->tensor(reg));
  }
  findSharing();
  findConstants();
  chosen = chooseLayout(dense, scratch.places);
  if (chosen == &dense)
    return;
  bound = &layoutLoan.emplace(chosen->scratch, chosen->signature)->arguments;
  giveRanks();
  bindLayout(*chosen, scratch, *bound);
}

std::optional<int> Binding::card() const {
  std::optional<size_t> first;
  for (size_t i = 0; i < scratch.places.size(); ++i) {
    const std::optional<int> own = scratch.places[i].card;
    if (!own)
      continue;
    const ParameterInfo &parameter = signature.parameters[i];
    if (!dense.runtime.module().code.isForNpu())
      throw argumentError(parameter,
                          "'" + parameter.name + "' is on an NPU, but this module runs in CPU memory",
                          "compile it for Ascend with --device=npu");
    if (first && own != scratch.places[*first].card)
      throw argumentError(parameter, "'" + parameter.name + "' is on NPU " + std::to_string(*own) +
                                         ", but '" + signature.parameters[*first].name + "' is on another");
    first = first.value_or(i);
  }
  return first ? scratch.places[*first].card : std::nullopt;
}

Placement Binding::checkWorkspace(const DLTensor &workspace) const {
  const ParameterInfo described{.name = "workspace", .dtype = DType::U8};
  const int64_t elementSize = (workspace.dtype.bits * workspace.dtype.lanes) / 8;
  const std::optional<int64_t> bytes =
      workspace.ndim == 1 && workspace.shape ? denseBytes({workspace.shape, 1}, elementSize) : std::nullopt;
  if (!bytes || (*bytes > 0 && !workspace.data))
    throw argumentError(described, "the workspace must be a tensor of rank 1, with data");
  const Placement place = placementOf(workspace, described, {.shape = {*bytes}, .bytes = *bytes});
  if (place.card.has_value() != dense.runtime.module().code.isForNpu() || (card() && place.card != card()))
    throw argumentError(described, "the workspace is not on the device that the kernel runs on");
  for (size_t i = 0; i < scratch.places.size(); ++i)
    if (place.mayOverlap(scratch.places[i]))
      throw argumentError(signature.parameters[i],
                          "the workspace shares memory with '" + signature.parameters[i].name + "'");
  return place;
}

void Binding::bindForLaunch() {
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (const ParameterInfo &parameter = signature.parameters[i]; parameter.isTensor() && !bound->isGiven(i))
      throw argumentError(parameter, "no tensor was given for `" + parameter.text() + "`");
  place();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Placement &place = scratch.places[i];
    if (!place.data && place.bytes > 0)
      throw argumentError(signature.parameters[i], "'" + signature.parameters[i].name + "' has no data");
    bound->setData(i, place.data, place.card.has_value());
  }
}

void Binding::bindForMeasuring() {
  place();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Placement &place = scratch.places[i];
    bound->setData(i, place.data, place.card || !place.data || signature.parameters[i].isOutput());
  }
}

void Binding::bindForEstimate() {
  place();
  const std::optional<std::vector<bool>> needed = chosen->runtime.planEstimate(chosen->index);
  if (!needed)
    throw Error(ErrorCode::BadUsage,
                "an estimate needs a cycle model, which this target or device does not have");
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const ParameterInfo &parameter = signature.parameters[i];
    const Placement &place = scratch.places[i];
    const bool isReadable = place.data && !place.card, isRead = (*needed)[i] && place.bytes > 0;
    const bool isMadeUp = isRead && !isReadable && parameter.kind != ParameterKind::Out;
    if (isMadeUp && !isFloat(parameter.dtype))
      throw argumentError(parameter, "the time depends on the elements of '" + parameter.name + "'",
                          "give that tensor, in CPU memory");
    // Pages that nothing touches cost nothing, and the model of the caches needs addresses that differ.
    std::byte *data = isRead && isReadable && !parameter.isOutput() ? place.data : nullptr;
    if (!data && place.bytes > 0)
      data = standIns.emplace_back(place.bytes).data();
    if (isRead && isReadable && parameter.isOutput())
      std::copy_n(place.data, place.bytes, data);
    if (isMadeUp)
      fillRandomly(std::span(data, place.bytes), parameter);
    bound->setData(i, data);
  }
}

} // namespace ptoc::capi
