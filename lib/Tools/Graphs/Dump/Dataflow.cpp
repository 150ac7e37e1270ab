#include "Tools/Graphs/Dump/Dataflow.h"

#include "Target/Ascend/InstrViews.h"
#include "Tools/Graphs/Dump/Describe.h"

namespace ptoc::dump {
namespace {

Id lookUp(const Dataflow::Contents &contents, Id raw) {
  const auto found = contents.find(raw);
  return found == contents.end() ? None : found->second;
}

} // namespace

Dataflow::Dataflow(const ptoc::Function &source, Function &record) : source(source), record(record) {
  for (const Parameter &parameter : source.parameters)
    if (parameter.buffer)
      places[parameter.buffer] = {addRaw(parameter.buffer->type, parameter.name, parameter.location)};
  parameters = std::ssize(record.rawTensors);
  // A block calls `InOut` all that it writes, so there only a read shows that a buffer is an input.
  for (const Parameter &parameter : source.parameters)
    if (parameter.kind == Parameter::Kind::In ||
        (parameter.kind == Parameter::Kind::InOut && !record.isBlock()))
      read(parameter.buffer);
}

/// A block does not know the shapes of its buffers.
Syms Dataflow::shapeOf(const Type &type, const Syms &sizes) const {
  return record.isBlock() && type.isBuffer() && type.shape == Syms{0} ? Syms() : sizes;
}

Id Dataflow::addRaw(const Type &type, std::string symbol, const Location *location) {
  record.rawTensors.push_back({.magic = std::ssize(record.rawTensors),
                               .symbol = std::move(symbol),
                               .datatype = std::string(nameOf(type.dtype)),
                               .format = "ND",
                               .memory = levelOf(type.memory),
                               .shape = scalarsOf(shapeOf(type, type.shape)),
                               .slot = type.isBuffer() ? slots++ : None,
                               .origin = originOf(location)});
  return record.rawTensors.back().magic;
}

Id Dataflow::addTensor(const Value *value) {
  const Type &type = value->type;
  const Place &place = places.at(value);
  const RawTensor &raw = record.rawTensors[place.raw];
  const Syms shape = shapeOf(type, type.shape);
  const bool isFirstOfRaw = place.raw >= parameters && !current.contains(place.raw) && place.offset.empty();
  record.tensors.push_back({.magic = std::ssize(record.tensors),
                            .raw = place.raw,
                            .slot = raw.slot,
                            .subgraph = record.isBlock() ? record.magic : None,
                            .symbol = raw.symbol,
                            .datatype = std::string(nameOf(type.dtype)),
                            .asIs = raw.memory,
                            .toBe = raw.memory,
                            .shape = scalarsOf(shape),
                            .validShape = scalarsOf(shapeOf(type, type.valid)),
                            .offset = scalarsOf(place.offset.empty() ? Syms(shape.size(), 0) : place.offset),
                            .needsAllocation = isFirstOfRaw && type.memory != Memory::None});
  wasRead.push_back(false);
  wasWritten.push_back(false);
  return record.tensors.back().magic;
}

void Dataflow::declare(const Value *value, const Op &declaration) {
  places[value] = {addRaw(value->type, declaration.get(attr::name).value_or("").str(), declaration.location)};
  const Attr *layout = declaration.find(attr::layout);
  record.rawTensors.back().format = layout ? layout->text : "ND";
}

void Dataflow::alias(const Value *value, const Value *base, Sym byteOffset) {
  Place place{rawOf(base)};
  if (byteOffset != 0)
    place.offset = {0, floorDiv(byteOffset, sizeOf(value->type.dtype))};
  places[value] = std::move(place);
}

Id Dataflow::define(const Op &op, const std::optional<Syms> &offset) {
  Place place;
  if (offset) {
    const Place &base = places.at(op.operands[0]);
    place = {base.raw, *offset};
    for (auto [sum, start] : llvm::zip(place.offset, base.offset))
      sum = sum + start;
  } else {
    place.raw = addRaw(op.result->type, "", op.location);
  }
  places[op.result] = std::move(place);
  const Id tensor = addTensor(op.result);
  return places[op.result].tensor = tensor;
}

bool Dataflow::hasContents(const Value *value) const {
  return places.at(value).tensor != None || current.contains(rawOf(value));
}

Id Dataflow::read(const Value *value) {
  const Place &place = places.at(value);
  if (!hasContents(value)) {
    const Id tensor = addTensor(value);
    current[place.raw] = tensor;
    if (place.raw < parameters) {
      record.tensors[tensor].nodeType = NodeType::Incast;
      record.incasts.push_back(tensor);
    }
  }
  const Id tensor = place.tensor != None ? place.tensor : current[place.raw];
  wasRead[tensor] = true;
  return tensor;
}

Id Dataflow::write(const Value *value, bool isWhole) {
  Place &place = places[value];
  const Id last = place.tensor != None ? place.tensor : lookUp(current, place.raw);
  place.tensor = None;
  Id tensor = lookUp(leftByThen, place.raw);
  leftByThen.erase(place.raw);
  if (tensor == None && last != None && !wasRead[last])
    tensor = last;
  if (tensor == None) {
    tensor = addTensor(value);
    if (last != None && !isWhole)
      record.tensors[tensor].earlier.push_back(last);
  }
  wasWritten[tensor] = true;
  return current[place.raw] = tensor;
}

void Dataflow::closeLoop(const Contents &before, llvm::function_ref<bool(Id)> readInside) {
  for (const auto &[raw, first] : before)
    if (const Id last = current.at(raw); last != first && readInside(first))
      if (Ids &targets = record.tensors[last].carriedTo; !llvm::is_contained(targets, first))
        targets.push_back(first);
}

Dataflow::Contents Dataflow::beginElse(const Contents &before) {
  for (const auto &[raw, tensor] : current)
    if (tensor != lookUp(before, raw) && !wasRead[tensor])
      leftByThen[raw] = tensor;
  Contents afterThen = current;
  // An Incast that the first arm was the first to read is there for the second too.
  std::erase_if(current, [&](const auto &entry) { return wasWritten[entry.second]; });
  for (const auto &[raw, tensor] : before)
    current[raw] = tensor;
  return afterThen;
}

void Dataflow::closeBranch(const Contents &before, const Contents &afterThen) {
  leftByThen.clear();
  for (const auto &[raw, tensor] : afterThen) {
    const Id other = lookUp(current, raw);
    if (other == lookUp(before, raw))
      current[raw] = tensor;
    else if (other != tensor && tensor != lookUp(before, raw))
      record.tensors[other].earlier.push_back(tensor);
  }
}

void Dataflow::finish() {
  for (const Parameter &parameter : source.parameters) {
    if (!parameter.buffer || parameter.kind == Parameter::Kind::In)
      continue;
    Id tensor = lookUp(current, rawOf(parameter.buffer));
    if (tensor == None || !wasWritten[tensor])
      tensor = write(parameter.buffer, false);
    record.tensors[tensor].nodeType = NodeType::Outcast;
    record.outcasts.push_back(tensor);
  }
}

} // namespace ptoc::dump
