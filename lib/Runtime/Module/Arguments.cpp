#include "Runtime/Module/Arguments.h"

#include "Support/Ranks.h"
#include "Support/SizeLimit.h"

namespace ptoc {
namespace {

bool overflows(ScalarOp op, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (op) {
  case ScalarOp::Add: return __builtin_add_overflow(a, b, &result);
  case ScalarOp::Sub: return __builtin_sub_overflow(a, b, &result);
  case ScalarOp::Mul: return __builtin_mul_overflow(a, b, &result);
  case ScalarOp::FloorDiv: return b == 0 || (a == INT64_MIN && b == -1);
  case ScalarOp::Mod: return b == 0;
  case ScalarOp::ShiftLeft: return applyScalar(ScalarOp::ShiftRight, applyScalar(op, a, b), b) != a;
  default: return false;
  }
}

/// Marks the registers that `root` is computed from.
std::vector<bool> sourcesOf(const Signature &signature, Reg root) {
  std::vector<bool> isSource(signature.registers.size());
  isSource[root] = true;
  for (auto instr = signature.code.rbegin(); instr != signature.code.rend(); ++instr)
    if (isSource[instr->result])
      isSource[instr->a] = isSource[isUnary(instr->op) ? instr->a : instr->b] = true;
  return isSource;
}

/// The first parameter whose shape depends on `argument`.
const ParameterInfo *firstUseOf(const Signature &signature, Reg argument) {
  for (const ParameterInfo &parameter : signature.parameters)
    for (const Dimension &dimension : parameter.shape)
      if (sourcesOf(signature, dimension.value)[argument])
        return &parameter;
  return nullptr;
}

} // namespace

Error argumentError(const ParameterInfo &parameter, std::string message, std::string fix) {
  return Error({ErrorCode::BadArgument, std::move(message), parameter.where, {}, std::move(fix)});
}

Error signatureError(const Signature &signature, std::string message, std::string fix) {
  return Error({ErrorCode::BadArgument,
                std::move(message),
                {},
                {{{}, "the kernel is " + signature.text()}},
                std::move(fix)});
}

Arguments::Arguments(const Signature &signature)
    : declared(&signature), overflowed(signature.registers.size()), origins(signature.argumentCount()),
      tensors(signature.parameters.size()), rankAt(signature.find(RankName)),
      worldSizeAt(signature.find(WorldSizeName)) {
  for (const RegisterInfo &info : signature.registers)
    registers.push_back(info.initial);
}

void Arguments::clear() { std::ranges::fill(origins, Origin{}); }

void Arguments::setScalar(Reg argument, int64_t word) {
  registers[argument] = word;
  origins[argument] = {Explicit};
}

void Arguments::setShape(size_t parameter, std::span<const int64_t> shape) {
  const ParameterInfo &expected = declared->parameters[parameter];
  // The language has no rank 0, but checkpoints and PyTorch hold a single number that way.
  static constexpr int64_t OneElement[] = {1};
  if (shape.empty() && expected.shape.size() == 1)
    shape = OneElement;
  if (shape.size() != expected.shape.size())
    throw argumentError(expected, "'" + expected.name + "' has shape " + formatShape(shape) + ", of rank " +
                                      std::to_string(shape.size()) + ", but `" + expected.text() +
                                      "` has rank " + std::to_string(expected.shape.size()));
  tensors[parameter].shape.assign(shape.begin(), shape.end());
  origins[parameter] = {Explicit};
}

void Arguments::setCorner(size_t parameter, std::span<const int64_t> sizes) {
  TensorArgument &tensor = tensors[parameter];
  tensor.corner.assign(sizes.begin(), sizes.end());
  int64_t last = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    last = last * tensor.shape[axis] + sizes[axis] - 1;
  tensor.bytes = (last + 1) * sizeOf(declared->parameters[parameter].dtype);
}

void Arguments::setRanks(ranks::Communicator *communicator, int rank, int worldSize) {
  world = {communicator, rank, worldSize};
}

void Arguments::bind() {
  for (size_t i = 0; i < tensors.size(); ++i)
    if (!declared->parameters[i].isTensor())
      requireScalar(i);
  bindShapes();
}

void Arguments::bindShapes() {
  if (rankAt)
    setScalar(*rankAt, world.rank);
  if (worldSizeAt)
    setScalar(*worldSizeAt, world.size);
  // Inputs go first, so that a disagreement is blamed on the output.
  for (bool outputs : {false, true})
    for (size_t i = 0; i < tensors.size(); ++i)
      if (isGiven(i) && (declared->parameters[i].kind == ParameterKind::Out) == outputs)
        takeSizesFrom(i);
  for (Reg reg = 0; reg < declared->argumentCount(); ++reg)
    if (declared->isSize(reg) ||
        (!isGiven(reg) && !declared->parameters[reg].isTensor() && firstUseOf(*declared, reg)))
      requireScalar(reg);
  computeDimensions();
  for (size_t i = 0; i < tensors.size(); ++i)
    if (declared->parameters[i].isTensor())
      bindTensor(i);
  // A size need not be a whole dimension.
  for (Reg reg = 0; reg < declared->argumentCount(); ++reg)
    if (declared->isSize(reg) && registers[reg] > LargestSize)
      throw signatureError(*declared,
                           "the dynamic size '" + declared->nameAt(reg) + "' is " +
                               std::to_string(registers[reg]) + ", but the limit is 2^40",
                           "");
}

void Arguments::takeSizesFrom(size_t parameter) {
  const std::vector<Dimension> &shape = declared->parameters[parameter].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Reg reg = shape[axis].value;
    if (!declared->isSize(reg) || isGiven(reg))
      continue;
    registers[reg] = tensors[parameter].shape[axis];
    origins[reg] = {static_cast<int>(parameter), static_cast<int>(axis)};
  }
}

void Arguments::requireScalar(Reg argument) const {
  const bool isSize = declared->isSize(argument);
  if (isGiven(argument) && (!isSize || registers[argument] >= 0))
    return;
  const std::string &name = declared->nameAt(argument);
  const std::string fix = "give it a value, as in --arg " + name + "=8";
  if (!isSize)
    throw argumentError(declared->parameters[argument],
                        "no value was given for `" + declared->parameters[argument].text() + "`", fix);
  const ParameterInfo *user = firstUseOf(*declared, argument);
  throw argumentError(user ? *user : ParameterInfo(),
                      isGiven(argument)
                          ? "the dynamic size '" + name + "' is " + std::to_string(registers[argument]) +
                                ", but a size cannot be negative"
                          : "no input gives the dynamic size '" + name + "'",
                      isGiven(argument) ? "" : fix);
}

void Arguments::computeDimensions() {
  for (const ScalarInstr &instr : declared->code) {
    overflowed[instr.result] = overflowed[instr.a] || (!isUnary(instr.op) && overflowed[instr.b]) ||
                               overflows(instr.op, registers[instr.a], registers[instr.b]);
    instr.run(registers.data());
  }
}

void Arguments::bindTensor(size_t parameter) {
  const ParameterInfo &expected = declared->parameters[parameter];
  std::vector<int64_t> &shape = tensors[parameter].shape;
  shape.resize(expected.shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Reg reg = expected.shape[axis].value;
    const int64_t size = registers[reg];
    if (overflowed[reg])
      refuseAxis(parameter, axis, "overflows or divides by zero in `" + expected.text() + "`");
    if (size < 0)
      refuseAxis(parameter, axis, "would be " + std::to_string(size) + " in `" + expected.text() + "`");
    if (isGiven(parameter) && shape[axis] != size)
      refuseAxis(parameter, axis,
                 "is " + std::to_string(shape[axis]) + " in the given shape " + formatShape(shape) +
                     ", but `" + expected.text() + "` needs " + std::to_string(size));
    shape[axis] = size;
  }
  if (isPacked(expected.dtype) && shape.back() % 2)
    refuseAxis(parameter, shape.size() - 1,
               "is " + std::to_string(shape.back()) + ", but must be even, as two " +
                   std::string(nameOf(expected.dtype)) + " share a byte");
  std::optional<int64_t> bytes = denseBytes(shape, sizeOf(expected.dtype));
  if (!bytes)
    throw argumentError(expected, "'" + expected.name + "' would have shape " + formatShape(shape) +
                                      ", whose size overflows 64 bits");
  if (isPacked(expected.dtype))
    *bytes /= 2;
  int64_t elements = 1;
  for (int64_t size : shape)
    elements *= std::max<int64_t>(size, 1);
  if (elements > LargestSize)
    throw argumentError(expected, "'" + expected.name + "' would have shape " + formatShape(shape) +
                                      ", but the limit is 2^40 elements, with empty axes counted as 1");
  tensors[parameter].bytes = *bytes;
  tensors[parameter].corner.clear();
}

void Arguments::refuseAxis(size_t parameter, size_t axis, const std::string &problem) const {
  const ParameterInfo &expected = declared->parameters[parameter];
  Diagnostic diagnostic{ErrorCode::BadArgument,
                        "axis " + std::to_string(axis) + " of '" + expected.name + "' " + problem,
                        expected.where};
  const std::vector<bool> isSource = sourcesOf(*declared, expected.shape[axis].value);
  for (Reg reg = 0; reg < declared->argumentCount(); ++reg) {
    if (!isSource[reg])
      continue;
    const auto [from, fromAxis] = origins[reg];
    const std::string &name = declared->nameAt(reg);
    const std::string origin =
        from < 0 ? "as given"
                 : "from axis " + std::to_string(fromAxis) + " of '" + declared->parameters[from].name + "'";
    diagnostic.notes.push_back({{},
                                spellWorld(name) + " is " + std::to_string(registers[reg]) +
                                    (isWorldName(name) ? "" : ", " + origin)});
  }
  throw Error(std::move(diagnostic));
}

} // namespace ptoc
