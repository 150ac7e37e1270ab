#include "Tools/Graphs/Draw/Layout.h"

#include "Tools/Graphs/Draw/Graphviz.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::draw {
namespace {

constexpr size_t MostNodesInBand = 400;
/// `dot` works on a node of its own for each rank that an edge crosses, and for each side of a box.
constexpr size_t MostCrossedRanks = 2000;
constexpr double BandGap = 40;

/// A band, or a box that is too large to be in one.
struct Part {
  size_t band = 0;
  std::optional<size_t> box;
  std::vector<Part> inside;
  double width = 0;
};

class Cutter {
public:
  Cutter(Diagram &diagram, std::vector<Band> &bands)
      : diagram(diagram), bands(bands), edgesBack(diagram.nodes.size()) {
    for (const auto &[i, edge] : llvm::enumerate(diagram.edges))
      edgesBack[std::max(edge.from, edge.to)].push_back(i);
  }

  /// Of the nodes from `first` to `end`, which are whole neighbours.
  void cut(size_t first, size_t end, std::vector<Part> &parts) {
    if (first == end)
      return;
    if (end - first <= MostNodesInBand)
      if (Band band{&diagram, first, end, edgesWithin(first, end)}; crossedRanks(band) <= MostCrossedRanks) {
        parts.push_back({bands.size()});
        return bands.push_back(std::move(band));
      }
    size_t middle = diagram.nodes[first].end;
    if (middle == end)
      return cut(first + 1, end, parts.emplace_back(0, first).inside);
    while (diagram.nodes[middle].end < end && 2 * middle < first + end)
      middle = diagram.nodes[middle].end;
    cut(first, middle, parts);
    cut(middle, end, parts);
  }

private:
  size_t startOf(size_t edge) const { return std::min(diagram.edges[edge].from, diagram.edges[edge].to); }

  std::vector<size_t> edgesWithin(size_t first, size_t end) const {
    std::vector<size_t> edges;
    for (size_t node = first; node < end; ++node)
      llvm::copy_if(edgesBack[node], std::back_inserter(edges),
                    [&](size_t edge) { return startOf(edge) >= first; });
    return edges;
  }

  /// An estimate: each node as early as it can be, and then, if that shortens its edges, as late.
  size_t crossedRanks(const Band &band) const {
    const size_t count = band.end - band.first;
    std::vector<std::vector<size_t>> before(count), after(count);
    for (size_t edge : band.edges) {
      const size_t start = startOf(edge) - band.first;
      const size_t stop = std::max(diagram.edges[edge].from, diagram.edges[edge].to) - band.first;
      before[stop].push_back(start);
      after[start].push_back(stop);
    }
    std::vector<size_t> ranks(count);
    for (size_t node = 0; node < count; ++node)
      for (size_t other : before[node])
        ranks[node] = std::max(ranks[node], ranks[other] + 1);
    size_t crossed = 0;
    for (size_t node = count; node-- > 0;) {
      if (!after[node].empty() && after[node].size() >= before[node].size())
        ranks[node] =
            ranks[*std::ranges::min_element(after[node], {}, [&](size_t n) { return ranks[n]; })] - 1;
      for (size_t other : after[node])
        crossed += ranks[other] - ranks[node];
      if (const Node &box = diagram.nodes[band.first + node]; box.isBox)
        crossed += box.end - band.first - node;
    }
    return crossed;
  }

  Diagram &diagram;
  std::vector<Band> &bands;
  std::vector<std::vector<size_t>> edgesBack; ///< By the later end.
};

class Stacker {
public:
  Stacker(Diagram &diagram, llvm::ArrayRef<Band> bands) : diagram(diagram), bands(bands) {}

  double measure(std::vector<Part> &parts) const {
    double widest = 0;
    for (Part &part : parts) {
      part.width = part.box ? std::max(measure(part.inside), diagram.nodes[*part.box].item.bounds.width) +
                                  2 * BoxMargin
                            : bands[part.band].width;
      widest = std::max(widest, part.width);
    }
    return widest;
  }

  /// Centres the parts on `top.x`, and gives where they end.
  double place(const std::vector<Part> &parts, Point top) const {
    for (const Part &part : parts) {
      top.y += &part == &parts.front() ? 0 : BandGap;
      const Point corner{top.x - part.width / 2, top.y};
      if (part.box) {
        top.y = place(part.inside, {top.x, top.y + BoxTitleHeight + 2 * BoxMargin}) + BoxMargin;
        diagram.nodes[*part.box].item.bounds = {corner.x, corner.y, part.width, top.y - corner.y};
      } else {
        move(bands[part.band], corner);
        top.y += bands[part.band].height;
      }
    }
    return top.y;
  }

private:
  void move(const Band &band, Point by) const {
    for (size_t i = band.first; i < band.end; ++i) {
      diagram.nodes[i].item.bounds.x += by.x;
      diagram.nodes[i].item.bounds.y += by.y;
    }
    for (size_t edge : band.edges)
      for (Point &point : diagram.edges[edge].curve)
        point = {point.x + by.x, point.y + by.y};
  }

  Diagram &diagram;
  llvm::ArrayRef<Band> bands;
};

void routeDirectly(Edge &edge, const Rect &from, const Rect &to) {
  const bool goesDown = from.y < to.y;
  const Point start{from.centre().x, goesDown ? from.bottom() : from.y};
  const Point stop{to.centre().x, goesDown ? to.y : to.bottom()};
  const double middle = (start.y + stop.y) / 2;
  edge.curve = {start, {start.x, middle}, {stop.x, middle}, stop};
  edge.isFar = std::abs(stop.y - start.y) > 4 * BandGap;
}

} // namespace

void layOut(llvm::MutableArrayRef<Diagram> diagrams) {
  std::vector<Band> bands;
  std::vector<std::vector<Part>> plans;
  for (Diagram &diagram : diagrams)
    Cutter(diagram, bands).cut(0, diagram.nodes.size(), plans.emplace_back());
  layOutWithDot(bands);
  for (auto [diagram, parts] : llvm::zip(diagrams, plans)) {
    const Stacker stacker(diagram, bands);
    diagram.width = stacker.measure(parts);
    diagram.height = stacker.place(parts, {diagram.width / 2, 0});
    for (Edge &edge : diagram.edges)
      if (edge.curve.empty())
        routeDirectly(edge, diagram.nodes[edge.from].item.bounds, diagram.nodes[edge.to].item.bounds);
  }
}

} // namespace ptoc::draw
