#include "Tools/Graphs/Draw/Graphviz.h"

#include "Support/Error.h"
#include "Support/TemporaryFolder.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Program.h"

namespace ptoc::draw {
namespace {

constexpr double PointsPerInch = 72;

/// Writes the nodes from `first` to `end`, with each box as a cluster. Their names count from `base`.
template <class OfCard, class OfBox>
void writeNodes(llvm::raw_ostream &out, const Diagram &diagram, size_t base, size_t first, size_t end,
                OfCard ofCard, OfBox ofBox) {
  for (size_t i = first; i < end; i = diagram.nodes[i].end) {
    const Node &node = diagram.nodes[i];
    if (!node.isBox) {
      out << "n" << i - base << " [" << ofCard(node) << "];\n";
      continue;
    }
    out << "subgraph cluster" << i - base << " {\ngraph [" << ofBox(node) << "];\n";
    writeNodes(out, diagram, base, i + 1, node.end, ofCard, ofBox);
    out << "}\n";
  }
}

/// Each edge goes to `dot` in program order, which leaves it no cycle to break.
void writeEnds(llvm::raw_ostream &out, const Edge &edge, size_t base) {
  out << "n" << std::min(edge.from, edge.to) - base << " -> n" << std::max(edge.from, edge.to) - base;
}

void writeBand(llvm::raw_ostream &out, const Band &band) {
  // The limits bound the iterations of its searches.
  out << "digraph {\ngraph [ranksep=" << (band.diagram->hasCalls ? "0.5" : "0.28")
      << ", nodesep=0.25, labeljust=l, nslimit=8, nslimit1=8];\n"
         "node [shape=box, fixedsize=true, label=\"\"];\nedge [dir=none];\n";
  writeNodes(
      out, *band.diagram, band.first, band.first, band.end,
      [](const Node &card) {
        return llvm::formatv("width={0:F3}, height={1:F3}", card.item.bounds.width / PointsPerInch,
                             card.item.bounds.height / PointsPerInch)
            .str();
      },
      [](const Node &box) {
        return llvm::formatv("margin={0:F0}, label=<<table border=\"0\" cellpadding=\"0\" cellspacing=\"0\">"
                             "<tr><td width=\"{1:F0}\" height=\"{2:F0}\"></td></tr></table>>",
                             BoxMargin, box.item.bounds.width, BoxTitleHeight)
            .str();
      });
  for (const auto &[i, number] : llvm::enumerate(band.edges)) {
    const Edge &edge = band.diagram->edges[number];
    writeEnds(out, edge, band.first);
    out << " [id=" << i << (edge.kind == Edge::Kind::Data ? ", weight=4" : "") << "];\n";
  }
  out << "}\n";
}

[[noreturn]] void fail(const std::string &message, llvm::StringRef said = "") {
  constexpr size_t LongestReport = 2000;
  Diagnostic diagnostic{ErrorCode::ToolFailed, message};
  if (!said.trim().empty())
    diagnostic.notes.push_back({{}, "it said:\n" + said.take_front(LongestReport).rtrim().str()});
  diagnostic.fix =
      "install Graphviz 2.40 or later (on Debian, 'apt install graphviz'), or write -o FILE.dot, "
      "which needs none";
  throw Error(diagnostic);
}

std::string runDot(const std::string &dot, const std::string &input, const TemporaryFolder &folder) {
  // Bands are small, so only a `dot` that is stuck gets this far.
  constexpr unsigned MostSeconds = 120;
  const std::string in = folder.write("in", input), out = folder.write("out", ""),
                    log = folder.write("log", "");
  std::string problem;
  if (llvm::sys::ExecuteAndWait(dot, {"dot", "-Tjson0"}, std::nullopt, {in, out, log}, MostSeconds, 0,
                                &problem) != 0)
    fail("Graphviz's 'dot' failed" + (problem.empty() ? "" : ": " + problem), folder.read("log"));
  return folder.read("out");
}

/// Reads what `dot` wrote for one band. Its y runs upwards.
class BandReader {
public:
  explicit BandReader(Band &band) : band(band) {}

  void read(llvm::StringRef text) {
    llvm::Expected<llvm::json::Value> graph = llvm::json::parse(text);
    if (!graph)
      llvm::consumeError(graph.takeError());
    need(graph && graph->getAsObject());
    const std::vector<double> extent = numbersIn(*graph, "bb", 4);
    band.width = extent[2];
    band.height = extent[3];
    for (const llvm::json::Value &object : listIn(*graph, "objects", band.end - band.first))
      readNode(object);
    for (const llvm::json::Value &edge : listIn(*graph, "edges", band.edges.size()))
      readEdge(edge);
  }

private:
  static void need(bool holds) {
    if (!holds)
      fail("the output of Graphviz's 'dot' is not the layout that was asked for");
  }
  static llvm::StringRef textIn(const llvm::json::Value &object, llvm::StringRef key) {
    need(object.getAsObject());
    return object.getAsObject()->getString(key).value_or("");
  }
  static std::vector<double> numbersIn(const llvm::json::Value &object, llvm::StringRef key, size_t fewest) {
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(textIn(object, key), words, ", ;");
    std::vector<double> numbers;
    for (llvm::StringRef word : words)
      need(llvm::to_float(word, numbers.emplace_back()));
    need(numbers.size() >= fewest);
    return numbers;
  }
  static llvm::ArrayRef<llvm::json::Value> listIn(const llvm::json::Value &graph, llvm::StringRef key,
                                                  size_t size) {
    const llvm::json::Array *list = graph.getAsObject()->getArray(key);
    need((list ? list->size() : 0) == size);
    return {list ? list->data() : nullptr, size};
  }

  void readNode(const llvm::json::Value &object) const {
    size_t index = 0;
    need(llvm::to_integer(textIn(object, "name").drop_while(llvm::isAlpha), index, 10) &&
         index < band.end - band.first);
    Node &node = band.diagram->nodes[band.first + index];
    Rect &bounds = node.item.bounds;
    if (node.isBox) {
      const std::vector<double> corners = numbersIn(object, "bb", 4);
      bounds = {corners[0], band.height - corners[3], corners[2] - corners[0], corners[3] - corners[1]};
    } else {
      const std::vector<double> centre = numbersIn(object, "pos", 2);
      bounds.x = centre[0] - bounds.width / 2;
      bounds.y = band.height - centre[1] - bounds.height / 2;
    }
  }

  /// Now and then `dot` gives an edge no route. It is then drawn like one between bands.
  void readEdge(const llvm::json::Value &object) const {
    size_t index = 0;
    need(llvm::to_integer(textIn(object, "id"), index, 10) && index < band.edges.size());
    Edge &edge = band.diagram->edges[band.edges[index]];
    const std::vector<double> numbers = numbersIn(object, "pos", 0);
    if (numbers.size() < 8 || numbers.size() % 6 != 2)
      return;
    for (size_t i = 0; i < numbers.size(); i += 2)
      edge.curve.push_back({numbers[i], band.height - numbers[i + 1]});
    if (edge.from > edge.to)
      std::ranges::reverse(edge.curve);
  }

  Band &band;
};

std::string dotStyleOf(const Item &item) {
  if (item.tone) {
    const char *shape = item.kind == "incast" ? "tab" : item.kind == "outcast" ? "folder" : "box";
    return llvm::formatv(R"(shape={0}, fillcolor="{1}", color="{2}"{3})", shape, item.tone->fill,
                         item.tone->stroke, item.kind == "tensor" ? "" : ", penwidth=3");
  }
  if (item.kind == "call")
    return R"(shape=box3d, fillcolor="#4f46e5", fontcolor=white)";
  return item.kind == "control" ? R"(style="rounded,dashed")"
                                : R"(style="rounded,filled", fillcolor="#334155", fontcolor=white)";
}

} // namespace

void layOutWithDot(std::vector<Band> &bands) {
  const llvm::ErrorOr<std::string> dot = llvm::sys::findProgramByName("dot");
  if (!dot)
    fail("graphs are laid out with Graphviz, but its program 'dot' is not on the PATH");
  const TemporaryFolder folder;
  llvm::StringMap<std::string> layouts; // Unrolled code has many bands that are alike.
  for (Band &band : bands) {
    std::string input;
    llvm::raw_string_ostream out(input);
    writeBand(out, band);
    // A run for each: given several graphs, `dot` lays out the later ones differently each time.
    const auto [layout, isNew] = layouts.try_emplace(input);
    if (isNew)
      layout->second = runDot(*dot, input, folder);
    BandReader(band).read(layout->second);
  }
}

std::string dotFile(const Diagram &diagram) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "digraph ptoc {\ngraph [label=\"" << escapedForDot(diagram.title)
      << "\", labelloc=t, labeljust=l, fontname=monospace];\n"
         "node [shape=box, style=filled, fontname=monospace, fontsize=10];\nedge [color=\"#64748b\"];\n";
  writeNodes(
      out, diagram, 0, 0, diagram.nodes.size(),
      [](const Node &card) {
        std::string label;
        for (const std::string &line : card.lines)
          label += escapedForDot(line) + "\\l";
        return "label=\"" + label + "\", " + dotStyleOf(card.item);
      },
      [](const Node &box) { return "label=\"" + escapedForDot(box.item.title) + "\", style=rounded"; });
  for (const Edge &edge : diagram.edges) {
    static constexpr const char *Styles[] = {"solid", "dotted", "dashed", "invis"};
    writeEnds(out, edge, 0);
    out << " [style=" << Styles[static_cast<int>(edge.kind)] << (edge.from > edge.to ? ", dir=back" : "")
        << "];\n";
  }
  out << "}\n";
  return text;
}

} // namespace ptoc::draw
