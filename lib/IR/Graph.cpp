#include "IR/Graph.h"

#include "IR/OpViews.h"
#include "Support/Ranks.h"
#include "Support/SizeLimit.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

Facts factsOfElement(DType dtype) {
  if (isFloat(dtype))
    return {.isFloat = true};
  return {{lowestInteger(dtype), highestInteger(dtype)}};
}

} // namespace

llvm::StringRef nameOf(Memory memory) {
  constexpr llvm::StringLiteral Names[] = {"", "gm", "ub", "l1", "l0a", "l0b", "l0c"};
  return Names[static_cast<int>(memory)];
}

llvm::StringRef nameOf(Parameter::Kind kind) {
  constexpr llvm::StringLiteral Names[] = {"in", "out", "inout", "size", "half", "int", "float"};
  return Names[static_cast<int>(kind)];
}

llvm::StringRef nameOf(Stage stage) {
  constexpr llvm::StringLiteral Names[] = {"tensor", "tile", "block", "execute"};
  return Names[static_cast<int>(stage)];
}

std::string Type::str() const {
  std::string text = memory == Memory::None ? "" : nameOf(memory).str() + " ";
  text += std::string(nameOf(dtype)) + ptoc::str(shape);
  return valid == shape ? text : text + " valid" + ptoc::str(valid);
}

Syms contiguousStrides(llvm::ArrayRef<Sym> shape) {
  Syms strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

void OpView::lacks(llvm::StringRef name) const {
  throw Error(
      diagnose(op.location, ErrorCode::CompilerBug,
               "'" + op.info().spelling.str() + "' has no attribute '" + name.str() + "' of that kind"));
}

void Op::set(Attr attr) {
  const auto existing = llvm::find_if(attrs, [&](const Attr &other) { return other.name == attr.name; });
  if (existing == attrs.end())
    attrs.push_back(std::move(attr));
  else
    *existing = std::move(attr);
}

Op *Function::newOp(OpKind kind) {
  Op &op = ops.emplace_back();
  op.kind = kind;
  op.regions.resize(op.info().regionCount());
  return &op;
}

Value *Function::newValue(Type type, Op *definer) {
  return &values.emplace_back(Value{std::move(type), definer, static_cast<uint32_t>(values.size())});
}

Sym Function::newVariable(llvm::StringRef stem, const Facts &facts) {
  std::string unique = stem.str();
  stem = stem.split('.').first;
  while (!variableNames.try_emplace(unique, 0).second)
    unique = stem.str() + "." + std::to_string(++variableNames[stem]);
  return symbols.variable(std::move(unique), facts);
}

Value *Function::addBuffer(Parameter::Kind kind, std::string name, Type type, const Location *location) {
  type.memory = Memory::GM;
  parameters.push_back({kind, std::move(name), newValue(std::move(type), nullptr), {}, location});
  return parameters.back().buffer;
}

Sym Function::addScalar(Parameter::Kind kind, std::string name, const Location *location, Facts facts) {
  facts.isFloat = kind == Parameter::Kind::Float;
  if (kind == Parameter::Kind::Size) {
    facts.range.low = std::max<int64_t>(facts.range.low, 0);
    facts.limits.high = LargestSize;
  }
  if (name == WorldSizeName)
    facts.range = {1, MostRanks};
  if (name == RankName) {
    facts.range = {0, MostRanks - 1};
    if (const auto size = std::ranges::find(parameters, WorldSizeName, &Parameter::name);
        size != parameters.end())
      facts.atMost = size->scalar - 1;
  }
  if (kind == Parameter::Kind::Half)
    facts.range = {0, HalvesPerTask - 1};
  const Sym scalar = newVariable(name, facts);
  parameters.push_back({kind, std::move(name), nullptr, scalar, location});
  return scalar;
}

std::optional<Sym> Function::half() const {
  for (const Parameter &parameter : parameters)
    if (parameter.kind == Parameter::Kind::Half)
      return parameter.scalar;
  return std::nullopt;
}

std::unique_ptr<Function> Program::newFunction(std::string name) {
  return std::make_unique<Function>(symbols, std::move(name));
}

Function &Program::addKernel(std::string name) { return *kernels.emplace_back(newFunction(std::move(name))); }

Function &Program::addBlock(std::unique_ptr<Function> block) {
  tasks.push_back({block->name, {block.get()}});
  return *blocks.emplace_back(std::move(block));
}

const Task *Program::findTask(llvm::StringRef name) const {
  const auto found = llvm::find_if(tasks, [&](const Task &task) { return task.name == name; });
  return found == tasks.end() ? nullptr : &*found;
}

llvm::StringRef Program::save(llvm::StringRef text) { return strings.insert(text).first->getKey(); }

void walk(const Region &region, llvm::function_ref<void(Op &)> visit) {
  for (Op *op : region) {
    visit(*op);
    for (const Region &nested : op->regions)
      walk(nested, visit);
  }
}

void walkRegions(Region &region, llvm::function_ref<void(Region &)> visit) {
  for (Op *op : region)
    for (Region &nested : op->regions)
      walkRegions(nested, visit);
  visit(region);
}

void forEachSym(Op &op, llvm::function_ref<void(Sym &)> visit) {
  for (Attr &attr : op.attrs)
    llvm::for_each(attr.scalars, visit);
  if (op.result) {
    llvm::for_each(op.result->type.shape, visit);
    llvm::for_each(op.result->type.valid, visit);
  }
}

Facts factsBoundBy(const Op &op) {
  switch (op.kind) {
  case OpKind::For: return loopFacts(ForOp(op).start(), ForOp(op).stop(), ForOp(op).step());
  case OpKind::Grid: return loopFacts(0, GridOp(op).count(), 1);
  case OpKind::Sides: return {{0, HalvesPerTask - 1}};
  case OpKind::Element: return factsOfElement(op.operands[0]->type.dtype);
  case OpKind::Let: {
    const Sym value = LetOp(op).value();
    if (value.isFloat())
      return {.isFloat = true};
    const int64_t divisor = LetOp(op).divisor().value_or(value.divisor());
    return {value.range(), std::max<int64_t>(divisor, 1), value, value, false, value.limits()};
  }
  default:
    const std::optional<DType> dtype = op.get(attr::dtype);
    return dtype ? factsOfElement(*dtype) : Facts{};
  }
}

} // namespace ptoc
