#include "Tools/Graphs/Draw/Layout.h"
#include "Tools/Graphs/Draw/Pictures.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::draw {
namespace {

constexpr double Padding = 10, TitleHeight = 24, LineHeight = 13;

bool hasBanner(const Node &node) { return node.item.kind == "incast" || node.item.kind == "outcast"; }
/// Where the lines below the title start.
double headOf(const Node &card) { return hasBanner(card) ? TitleHeight + 3 : TitleHeight - 3; }

void measure(Node &node) {
  double width = columnsOf(node.lines.front()) * Picture::ColumnWidth;
  if (node.isBox) {
    node.item.bounds.width = width;
    return;
  }
  width += (columnsOf(node.badge) + 1) * Picture::SmallColumnWidth;
  for (const std::string &line : llvm::drop_begin(node.lines))
    width = std::max(width, columnsOf(line) * Picture::SmallColumnWidth);
  const double below = LineHeight * static_cast<double>(node.lines.size() - 1);
  node.item.bounds = {0, 0, width + 2 * Padding, below == 0 ? TitleHeight : headOf(node) + below + 4};
}

void drawCard(Picture &picture, const Node &card, const Rect &at) {
  const bool isRound = card.item.kind == "operation" || card.item.kind == "control";
  if (card.item.kind == "call")
    picture.rect("behind", {at.x + 4, at.y + 4, at.width, at.height}, 5);
  picture.rect(card.item.tone ? "body toned" : "body", at, isRound ? TitleHeight / 2 : 4);
  if (hasBanner(card))
    picture.rect("banner", {at.x, at.y, at.width, TitleHeight}, 4);
  picture.text("title", {at.x + Padding, at.y + 16}, card.lines.front());
  picture.text("small badge", {at.right() - Padding, at.y + 16}, card.badge, Picture::Anchor::End);
  double y = at.y + headOf(card) - 3;
  for (const std::string &line : llvm::drop_begin(card.lines))
    picture.text("small", {at.x + Padding, y += LineHeight}, line);
}

Picture draw(Diagram &diagram) {
  Picture picture{.title = diagram.title, .width = diagram.width, .height = diagram.height};
  // Boxes lie under the edges, and those under the cards.
  std::vector<size_t> numbers(diagram.nodes.size());
  size_t next = 0;
  for (bool boxes : {true, false})
    for (const auto &[i, node] : llvm::enumerate(diagram.nodes))
      if (node.isBox == boxes)
        numbers[i] = next++;
  const auto drawNodes = [&](bool boxes) {
    for (const Node &node :
         llvm::make_filter_range(diagram.nodes, [&](const Node &n) { return n.isBox == boxes; })) {
      const Rect &at = node.item.bounds;
      picture.beginItem(node.item);
      if (boxes) {
        picture.rect("body", at, 8);
        picture.text("title", {at.x + 9, at.y + 17}, node.lines.front());
      } else {
        drawCard(picture, node, at);
      }
      picture.endItem();
    }
  };
  drawNodes(true);
  static constexpr const char *Styles[] = {"data", "earlier", "carried"};
  for (const Edge &edge : diagram.edges)
    if (edge.kind != Edge::Kind::Order)
      picture.arrow(Styles[static_cast<int>(edge.kind)] + std::string(edge.isFar ? " far" : ""), edge.curve,
                    numbers[edge.from], numbers[edge.to]);
  drawNodes(false);
  picture.note = counted(llvm::count_if(diagram.nodes, [](const Node &node) { return !node.isBox; }), "node");
  return picture;
}

} // namespace

std::vector<Picture> drawGraphs(std::vector<Diagram> diagrams) {
  for (Diagram &diagram : diagrams)
    llvm::for_each(diagram.nodes, measure);
  layOut(diagrams);
  std::vector<Picture> pictures;
  for (Diagram &diagram : diagrams)
    pictures.push_back(draw(diagram));
  return pictures;
}

} // namespace ptoc::draw
