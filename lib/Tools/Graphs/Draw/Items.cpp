#include "Tools/Graphs/Draw/Items.h"

#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace ptoc::draw {
namespace {

using namespace dump;

constexpr const char *Absent = "–";

std::string textOf(const Attribute &attribute) {
  return attribute.isList ? listOf(attribute.values) : attribute.values.front().text;
}

std::string attributeOf(const Operation &op, llvm::StringRef name) {
  for (const Attribute &attribute : op.attributes.entries)
    if (attribute.name == name)
      return textOf(attribute);
  return "";
}

std::string orAbsent(std::string text) { return text.empty() ? Absent : std::move(text); }
std::string listOrAbsent(const Scalars &scalars) { return scalars.empty() ? Absent : listOf(scalars); }

void addTile(Fields &fields, const Tile &tile) {
  if (!tile.shape.empty())
    fields.emplace_back("tile shape", listOf(tile.shape));
  if (tile.grid)
    fields.emplace_back("grid", tile.grid->text);
  if (!tile.hint.empty())
    fields.emplace_back(
        "tile hint",
        "[" + llvm::join(llvm::map_range(tile.hint, [](int64_t n) { return llvm::itostr(n); }), ", ") + "]");
}

std::string boxTitle(const Operation &op) {
  if (op.loop)
    return "for " + op.loop->index + " in " + op.loop->begin.text + " .. " + op.loop->end.text +
           (op.loop->step.number == 1 ? "" : " step " + op.loop->step.text);
  if (op.opcode == "grid")
    return attributeOf(op, "core") + " grid: " + op.variable + " in 0 .. " + attributeOf(op, "count");
  return op.opcode + " " + attributeOf(op, op.opcode == "if" ? "cond" : "extent");
}

} // namespace

Items::Items(const Function &function, const Dump &dump, const SourceLinks &links)
    : function(function), dump(dump), links(links), producers(function.tensors.size()) {
  for (const Operation &op : function.operations)
    for (Id output : op.outputs)
      producers[output].push_back(op.magic);
}

Item Items::at(const Origin &origin) const {
  return {.line = origin.at, .lines = links.linesOf(function, origin)};
}

std::string Items::titleOf(const Operation &op) const {
  if (op.role == role::Box)
    return boxTitle(op);
  if (op.invocation) {
    const auto nameOf = [&](Id block) { return dump.blocks.at(block).name; };
    return "call " + llvm::join(llvm::map_range(op.invocation->blocks, nameOf), " + ");
  }
  const std::string &name = op.instruction.empty() ? op.opcode : op.instruction;
  return op.variable.empty() ? name : op.variable + " = " + name;
}

std::string Items::summaryOf(const Operation &op) const {
  const auto brief = [](const Scalars &offset) {
    return offset.size() == 1 ? offset[0].text : listOf(offset);
  };
  const auto isZero = [](const Scalar &scalar) { return scalar.number == 0; };
  if (op.invocation)
    return "grid " + attributeOf(op, "count");
  if (op.fromOffset || op.toOffset) {
    const Scalars &offset = op.fromOffset ? *op.fromOffset : *op.toOffset;
    return llvm::all_of(offset, isZero) ? "" : (op.fromOffset ? "from " : "to ") + brief(offset);
  }
  std::vector<std::string> parts;
  for (const char *name : {"kind", "fn", "value", "cond", "order", "compare"})
    if (std::string text = attributeOf(op, name); !text.empty())
      parts.push_back(std::move(text));
  if (const std::string axis = attributeOf(op, "axis"); !axis.empty())
    parts.push_back("axis " + axis);
  if (const std::string arguments = attributeOf(op, "args"); !arguments.empty() && op.opcode != "check")
    parts.push_back(arguments);
  if (attributeOf(op, "zero") == "1")
    parts.emplace_back("zeros");
  return llvm::join(parts, " ");
}

std::string Items::namesOf(const Ids &tensors) const {
  const auto nameOf = [&](Id id) {
    const std::string &symbol = function.tensors[id].symbol;
    return (symbol.empty() ? "#" : symbol + " #") + std::to_string(id);
  };
  return orAbsent(llvm::join(llvm::map_range(tensors, nameOf), ", "));
}

/// What each of the block's parameters stands for in this call.
std::string Items::buffersOf(const Invocation &call) const {
  std::vector<std::string> pairs;
  if (!call.blocks.empty())
    for (const auto &[parameter, raw] : llvm::zip(dump.blocks.at(call.blocks[0]).rawTensors, call.buffers)) {
      const std::string &symbol = function.rawTensors[raw].symbol;
      pairs.push_back(parameter.symbol + " = " + (symbol.empty() ? "raw " + std::to_string(raw) : symbol));
    }
  return orAbsent(llvm::join(pairs, ", "));
}

/// The memory level at one end of a move, where it is known, and the offset there.
std::string Items::endOfMove(const Ids &tensors, const std::optional<Scalars> &offset) const {
  if (!offset)
    return Absent;
  const bool isPlaced = !tensors.empty() && function.tensors[tensors[0]].asIs != UnknownMemory;
  return listOf(*offset) +
         (isPlaced ? std::string(" in ") + toneOf(function.tensors[tensors[0]].asIs).name : "");
}

Item Items::of(const Operation &op) const {
  Item item{.title = titleOf(op), .line = op.origin.at, .lines = links.linesOf(function, op)};
  item.kind = op.invocation              ? "call"
              : op.role == role::Compute ? "operation"
              : op.role != role::Box     ? "control"
              : op.loop                  ? "box loop"
              : op.opcode == "if"        ? "box branch"
                                         : "box grid";
  Fields &fields = item.fields;
  fields = {{"opcode", op.opcode},
            {"magic", std::to_string(op.magic)},
            {"subgraph id", std::to_string(op.subgraph)}};
  if (op.invocation) {
    item.blocks = op.invocation->blocks;
    fields.insert(fields.end(), {{"incasts", namesOf(op.inputs)},
                                 {"outcasts", namesOf(op.outputs)},
                                 {"buffers", buffersOf(*op.invocation)},
                                 {"callee hash", op.calleeHash.value_or(Absent)}});
  } else if (op.role == role::Compute) {
    fields.insert(fields.end(), {{"shape", listOrAbsent(op.shape)},
                                 {"from", endOfMove(op.inputs, op.fromOffset)},
                                 {"to offset", endOfMove(op.outputs, op.toOffset)},
                                 {"inputs", namesOf(op.inputs)},
                                 {"outputs", namesOf(op.outputs)}});
  }
  if (op.tile)
    addTile(fields, *op.tile);
  if (!op.pipe.empty())
    fields.emplace_back("pipe", op.pipe);
  for (const Attribute &attribute : op.attributes.entries)
    if (!llvm::is_contained({"offset", "extent", "count", "block"}, attribute.name))
      fields.emplace_back(attribute.name, textOf(attribute));
  fields.emplace_back("label", orAbsent(op.label));
  fields.emplace_back("source line", lineText(op.origin.at));
  for (const Line &call : op.origin.inlinedAt)
    fields.emplace_back("inlined at", lineText(call));
  return item;
}

const Tile *Items::tileOf(const Tensor &tensor) const {
  if (producersOf(tensor).empty() || tensor.asIs == GlobalMemory)
    return nullptr;
  const std::optional<Tile> &tile = function.operations[producersOf(tensor).front()].tile;
  return tile && tile->grid ? &*tile : nullptr;
}

Item Items::of(const Tensor &tensor) const {
  const RawTensor &raw = function.rawTensors[tensor.raw];
  Item item = tensor.nodeType == NodeType::Local && !producersOf(tensor).empty() ? Item() : at(raw.origin);
  for (Id producer : producersOf(tensor)) {
    const Operation &op = function.operations[producer];
    item.lines.merge(links.linesOf(function, op.origin));
    if (item.line.line == 0)
      item.line = op.origin.at;
  }
  static constexpr const char *Kinds[] = {"tensor", "incast", "outcast"},
                              *Titles[] = {"", "Incast ", "Outcast "};
  item.kind = Kinds[static_cast<int>(tensor.nodeType)];
  item.title = tensor.symbol.empty() ? typeText(tensor.datatype, tensor.shape)
                                     : Titles[static_cast<int>(tensor.nodeType)] + tensor.symbol;
  item.tone = &toneOf(tensor.asIs);
  item.fields = {{"name", orAbsent(tensor.symbol)},
                 {"magic", std::to_string(tensor.magic)},
                 {"raw tensor", std::to_string(tensor.raw)},
                 {"slot", std::to_string(tensor.slot)},
                 {"subgraph id", std::to_string(tensor.subgraph)},
                 {"shape", listOrAbsent(tensor.shape)},
                 {"valid shape", listOrAbsent(tensor.validShape)},
                 {"rawshape", listOrAbsent(raw.shape)},
                 {"offset", listOrAbsent(tensor.offset)},
                 {"asis", tensor.asIs},
                 {"tobe", tensor.toBe},
                 {"datatype", tensor.datatype}};
  if (const Tile *tile = tileOf(tensor))
    addTile(item.fields, {tensor.shape, tile->grid});
  if (tensor.addresses)
    item.fields.emplace_back("addresses", intervalText(*tensor.addresses));
  return item;
}

std::string typeText(const std::string &datatype, const Scalars &shape) {
  return datatype + (shape.empty() ? "" : listOf(shape));
}

std::string tileText(const Scalars &shape) {
  return llvm::join(llvm::map_range(shape, [](const Scalar &size) { return size.text; }), "×");
}

std::string intervalText(Interval interval) {
  return std::to_string(interval[0]) + " to " + std::to_string(interval[1]);
}

std::string lineText(const Line &line) {
  return line.line ? line.file + ":" + std::to_string(line.line) : Absent;
}

} // namespace ptoc::draw
