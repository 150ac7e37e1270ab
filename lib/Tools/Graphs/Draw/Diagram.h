#pragma once

#include "Tools/Graphs/Draw/Items.h"

namespace ptoc::draw {

/// A card, or a box around the nodes that follow it.
struct Node {
  Item item;
  std::string badge;
  std::vector<std::string> lines; ///< The title as it is drawn, and what stands below it.
  bool isBox = false;
  size_t end = 0; ///< The next node that is not inside it.
};

struct Edge {
  enum class Kind : uint8_t {
    Data,
    Earlier, ///< What a partial write leaves of the tensor before.
    Carried, ///< To the next trip of a loop.
    Order,   ///< Not drawn: it keeps a node without data in its place.
  };

  size_t from, to;
  Kind kind = Kind::Data;
  std::vector<Point> curve = {}; ///< Once laid out.
  bool isFar = false;            ///< Its ends were laid out apart, so it may cross other nodes.
};

/// The nodes and edges of a graph, in program order.
struct Diagram {
  std::string title;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  bool hasCalls = false; ///< They have many edges, which need more room.
  double width = 0, height = 0;
};

enum class Detail : uint8_t {
  Brief, ///< For the page, whose panel has the fields.
  EveryField,
};

/// "Tile Graph"
std::string nameOf(dump::GraphType type);
Diagram diagramOf(const Items &items, Detail detail);
/// Several diagrams as one, each in a box.
Diagram combined(std::string title, std::vector<Diagram> parts);

} // namespace ptoc::draw
