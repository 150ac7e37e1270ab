#include "Tools/Graphs/Draw/Diagram.h"

#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::draw {
namespace {

using namespace dump;

constexpr int BriefColumns = 36, BoxColumns = 48;

bool isSame(const Scalars &a, const Scalars &b) {
  return std::ranges::equal(a, b, {}, &Scalar::text, &Scalar::text);
}

/// Flags belong to the pipe diagram, and storage to the memory map.
bool isDrawn(const Function &function, const Operation &op) {
  if (op.role == role::Control)
    return !(function.isBlock() && op.variable.starts_with("$slot"));
  return op.role != role::Sync && op.role != role::Storage;
}

class DiagramBuilder {
public:
  DiagramBuilder(const Items &items, Detail detail)
      : items(items), function(items.function), detail(detail), opNodes(function.operations.size(), Absent),
        tensorNodes(function.tensors.size(), Absent) {}

  Diagram build() && {
    diagram.title = nameOf(function.graphType) + " · " + function.name;
    diagram.hasCalls = !function.callees.empty();
    arrange();
    addScope({None, 0});
    addEdges();
    return std::move(diagram);
  }

private:
  static constexpr size_t Absent = SIZE_MAX;
  /// An operation, and which of its regions.
  using Scope = std::pair<Id, int64_t>;
  struct Member {
    bool isTensor;
    Id magic;
  };

  Scope scopeOf(Id op) const { return {function.operations[op].parent, function.operations[op].region != 0}; }

  /// A tensor stands in the innermost box that holds all its producers, but a parameter in none.
  Scope scopeOf(const Tensor &tensor, Id user) const {
    const Ids &producers = items.producersOf(tensor);
    Scope first = scopeOf(producers.empty() ? user : producers.front()), last = scopeOf(user);
    if (tensor.nodeType != NodeType::Local)
      return {None, 0};
    while (first != last && first.first + last.first != 2 * None)
      (first < last ? last : first) = scopeOf(std::max(first, last).first);
    return first.first == None ? Scope(None, 0) : first;
  }

  void arrange() {
    std::vector<bool> isPlaced(function.tensors.size());
    const auto place = [&](Id id, Scope scope) {
      if (!isPlaced[id] && !function.tensors[id].isScratch)
        members[scope].push_back({true, id});
      isPlaced[id] = true;
    };
    for (const Tensor &tensor : function.tensors)
      if (tensor.nodeType != NodeType::Local && items.producersOf(tensor).empty())
        place(tensor.magic, {None, 0});
    for (const Operation &op : function.operations) {
      if (!isDrawn(function, op))
        continue;
      for (Id input : op.inputs)
        if (items.producersOf(function.tensors[input]).empty())
          place(input, scopeOf(op.magic));
      members[scopeOf(op.magic)].push_back({false, op.magic});
      for (Id output : op.outputs)
        if (items.producersOf(function.tensors[output]).back() == op.magic)
          place(output, scopeOf(function.tensors[output], op.magic));
    }
  }

  void addScope(Scope scope) {
    size_t previous = Absent;
    for (const auto &[isTensor, magic] : members[scope]) {
      if (isTensor) {
        tensorNodes[magic] = addTensor(function.tensors[magic]);
        continue;
      }
      const Operation &op = function.operations[magic];
      if (op.role == role::Box) {
        addBox(op, 0);
        addBox(op, 1);
        continue;
      }
      const size_t node = opNodes[magic] = addOperation(op);
      if (op.role == role::Control && previous != Absent)
        diagram.edges.push_back({previous, node, Edge::Kind::Order});
      previous = node;
    }
  }

  void addBox(const Operation &op, int64_t arm) {
    if (!members.contains({op.magic, arm}))
      return;
    const size_t box = diagram.nodes.size();
    Item item = items.of(op);
    if (arm == 1 && op.opcode == "sides")
      item.title = "vector side";
    else if (arm == 1)
      item.title = members.contains({op.magic, 0}) ? "else" : "else of " + item.title;
    diagram.nodes.push_back({.item = std::move(item), .isBox = true});
    diagram.nodes[box].lines = {oneLine(diagram.nodes[box].item.title, BoxColumns)};
    addScope({op.magic, arm});
    if ((diagram.nodes[box].end = diagram.nodes.size()) == box + 1)
      diagram.nodes.pop_back();
  }

  size_t addCard(Item item, Id magic, std::vector<std::string> lines) {
    if (detail == Detail::EveryField) {
      lines.clear();
      for (const auto &[name, value] : item.fields)
        lines.push_back(name + ": " + value);
    }
    lines.insert(lines.begin(), item.title);
    std::erase(lines, "");
    lines.resize(std::max<size_t>(lines.size(), 1));
    for (std::string &line : lines)
      line = detail == Detail::Brief ? oneLine(line, BriefColumns) : oneLine(line);
    diagram.nodes.push_back(
        {std::move(item), "#" + std::to_string(magic), std::move(lines), false, diagram.nodes.size() + 1});
    return diagram.nodes.size() - 1;
  }

  size_t addOperation(const Operation &op) {
    return addCard(items.of(op), op.magic,
                   {items.summaryOf(op), op.label.empty() ? "" : "“" + op.label + "”"});
  }

  size_t addTensor(const Tensor &tensor) {
    std::vector<std::string> lines;
    if (!tensor.symbol.empty())
      lines.push_back(typeText(tensor.datatype, tensor.shape));
    if (!isSame(tensor.validShape, tensor.shape))
      lines.push_back("valid " + listOf(tensor.validShape));
    if (const Tile *tile = items.tileOf(tensor))
      lines.push_back("tile " + tileText(tensor.shape) + " · grid " + tile->grid->text);
    if (tensor.addresses)
      lines.push_back(std::string(toneOf(tensor.asIs).name) + " " + intervalText(*tensor.addresses));
    return addCard(items.of(tensor), tensor.magic, std::move(lines));
  }

  void addEdges() {
    std::set<std::pair<size_t, size_t>> joined;
    const auto join = [&](size_t from, size_t to, Edge::Kind kind = Edge::Kind::Data) {
      if (from != Absent && to != Absent && from != to && joined.emplace(from, to).second)
        diagram.edges.push_back({from, to, kind});
    };
    for (const Operation &op : function.operations) {
      for (Id input : op.inputs)
        join(tensorNodes[input], opNodes[op.magic]);
      for (Id output : op.outputs)
        join(opNodes[op.magic], tensorNodes[output]);
    }
    for (const Tensor &tensor : function.tensors) {
      for (Id earlier : tensor.earlier)
        join(tensorNodes[earlier], tensorNodes[tensor.magic], Edge::Kind::Earlier);
      for (Id first : tensor.carriedTo)
        join(tensorNodes[tensor.magic], tensorNodes[first], Edge::Kind::Carried);
    }
  }

  const Items &items;
  const Function &function;
  Detail detail;
  std::map<Scope, std::vector<Member>> members;
  std::vector<size_t> opNodes, tensorNodes;
  Diagram diagram;
};

} // namespace

std::string nameOf(GraphType type) {
  static constexpr const char *Names[] = {"Tensor Graph", "Tile Graph", "Execute Graph", "Block Graph"};
  return Names[static_cast<int>(type)];
}

Diagram diagramOf(const Items &items, Detail detail) { return DiagramBuilder(items, detail).build(); }

Diagram combined(std::string title, std::vector<Diagram> parts) {
  if (parts.size() == 1)
    return std::move(parts.front());
  Diagram whole{std::move(title)};
  for (Diagram &part : parts) {
    if (part.nodes.empty())
      continue;
    whole.hasCalls |= part.hasCalls;
    const size_t first = whole.nodes.size() + 1;
    whole.nodes.push_back({{.kind = "box function", .title = part.title},
                           "",
                           {oneLine(part.title)},
                           true,
                           first + part.nodes.size()});
    for (Node &node : part.nodes)
      whole.nodes.emplace_back(std::move(node)).end += first;
    for (const Edge &edge : part.edges)
      whole.edges.push_back({first + edge.from, first + edge.to, edge.kind});
  }
  return whole;
}

} // namespace ptoc::draw
