#include "Tools/Graphs/Draw/Pictures.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::draw {
namespace {

using namespace dump;

constexpr double LaneWidth = 190, HeadHeight = 46, CardWidth = 132, CardHeight = 22, FlagHeight = 15,
                 Indent = 7;
constexpr const char *OtherCores = "group";

/// In the order in which data flows through a core.
constexpr std::pair<const char *, const char *> Lanes[] = {
    {"S", "scalar"}, {"MTE2", "loads from GM"}, {"MTE1", "L1 to L0"},     {"M", "cube"},
    {"V", "vector"}, {"FIX", "L0C to GM"},      {"MTE3", "stores to GM"}, {OtherCores, "the other cores"}};

class PipeDiagram {
public:
  explicit PipeDiagram(const Items &block) : block(block), ops(block.function.operations) {}

  Picture draw() && {
    picture.title = "Pipes · " + block.function.name;
    if (llvm::all_of(ops, [](const Operation &op) { return op.pipe.empty(); })) {
      picture.note = block.function.core == "host"
                         ? "The host has no pipes: a thread runs each task in order."
                         : "This block has no instructions yet.";
      return std::move(picture);
    }
    chooseLanes();
    placeRows();
    drawBoxes();
    for (const auto &[pipe, x] : centres)
      picture.line("lane", {x, 0}, {x, picture.height});
    for (const Operation &op : ops)
      if (!op.pipe.empty())
        drawInstruction(op);
    for (const Operation &op : ops)
      if (op.sync)
        drawFlags(op);
    drawHeads();
    picture.note = "In order of issue; each arrow leads from a set to its wait.";
    return std::move(picture);
  }

private:
  struct Box {
    const Operation *op;
    int64_t arm;
    Rect bounds;
  };

  static bool isCrossCore(const Operation &op) { return op.sync && op.sync->action.ends_with("_group"); }

  void chooseLanes() {
    std::vector<int> depths;
    int deepest = 0;
    for (const Operation &op : ops)
      deepest = std::max(deepest, depths.emplace_back(op.parent == None ? 0 : depths[op.parent] + 1));
    picture.width = left = Indent * deepest + 8;
    for (const auto &[pipe, purpose] : Lanes)
      if (llvm::any_of(ops, [pipe = std::string_view(pipe)](const Operation &op) {
            return op.pipe == pipe || (pipe == OtherCores && isCrossCore(op));
          })) {
        centres[pipe] = picture.width + LaneWidth / 2;
        picture.width += LaneWidth;
      }
    picture.width = std::max(picture.width, left + 2 * LaneWidth) + left;
  }

  void placeRows() {
    std::vector<size_t> open;
    double y = HeadHeight + 8;
    const auto close = [&] {
      const Box &box = boxes[open.back()];
      boxes[open.back()].bounds.height = (y += 4) - box.bounds.y;
      y += 5;
      open.pop_back();
    };
    const auto begin = [&](const Operation &op, int64_t arm) {
      const double inset = Indent * static_cast<double>(open.size());
      open.push_back(boxes.size());
      boxes.push_back({&op, arm, {inset, y += 2, picture.width - 2 * inset, 0}});
      y += 24;
    };
    for (const Operation &op : ops) {
      while (!open.empty() && boxes[open.back()].op->magic != op.parent)
        close();
      if (!open.empty() && boxes[open.back()].arm != op.region) {
        close();
        begin(ops[op.parent], op.region);
      }
      rows.push_back(y);
      if (op.role == role::Box)
        begin(op, 0);
      else if (!op.pipe.empty())
        y += !op.sync ? CardHeight + 4 : op.sync->action == "barrier" ? 7 : FlagHeight;
    }
    while (!open.empty())
      close();
    picture.height = y + 8;
  }

  void drawBoxes() {
    for (const auto &[op, arm, bounds] : boxes) {
      Item item = block.of(*op);
      item.bounds = bounds;
      const int columns = static_cast<int>(bounds.width / Picture::ColumnWidth) - 3;
      const std::string title = arm == 0 ? oneLine(item.title, std::max(columns, 8)) : "else";
      picture.beginItem(std::move(item));
      picture.rect("body", bounds, 8);
      picture.text("title", {bounds.x + 9, bounds.y + 16}, title);
      picture.endItem();
    }
  }

  /// The page keeps them in view.
  void drawHeads() {
    picture.svg += "<g class=\"pinned\">";
    for (const auto &[pipe, purpose] : Lanes)
      if (const auto lane = centres.find(pipe); lane != centres.end()) {
        const double x = lane->second;

        picture.rect("plot", {x - CardWidth / 2, 0, CardWidth, HeadHeight - 6}, 6);
        picture.text("heading", {x, 18}, pipe, Picture::Anchor::Middle);
        picture.text("small axis", {x, 33}, purpose, Picture::Anchor::Middle);
      }
    picture.svg += "</g>";
  }

  double centreOf(const std::string &pipe) const {
    return centres.contains(pipe) ? centres.at(pipe) : picture.width / 2;
  }
  Point markOf(const Operation &op) const { return {centreOf(op.pipe), rows[op.magic] + FlagHeight / 2 - 1}; }

  void drawInstruction(const Operation &op) {
    Item item = block.of(op);
    const double x = centreOf(op.pipe), y = rows[op.magic];
    if (op.sync)
      return drawSync(op, std::move(item));
    const Rect at = item.bounds = {x - CardWidth / 2, y, CardWidth, CardHeight};
    item.kind = "tensor";
    item.tone = &toneOf(op.outputs.empty() ? UnknownMemory : block.function.tensors[op.outputs[0]].asIs);
    numbers[op.magic] = picture.beginItem(std::move(item));
    picture.rect("body toned", at, 4);
    picture.text("title", {x, y + 15}, oneLine(op.instruction, 17), Picture::Anchor::Middle);
    picture.endItem();
  }

  void drawSync(const Operation &op, Item item) {
    const Sync &sync = *op.sync;
    const Point mark = markOf(op);
    item.lines.clear(); // Its line is only that of the instruction next to it.
    if (sync.action == "barrier") {
      const double width = centres.contains(op.pipe) ? CardWidth / 2 : picture.width - 2 * left;
      const Rect at = item.bounds = {mark.x - width / 2, rows[op.magic], width, 3};
      item.kind = "barrier";
      numbers[op.magic] = picture.beginItem(std::move(item));
      picture.rect("body", at, 1.5);
      return picture.endItem();
    }
    const bool waits = sync.action.starts_with("wait");
    const Rect at = item.bounds = {mark.x - 4.5, mark.y - 4.5, 9, 9};
    item.kind = waits ? "flag wait" : "flag set";
    numbers[op.magic] = picture.beginItem(std::move(item));
    picture.rect("body", at, 4.5);
    // On the side that the arrow leaves free.
    const bool isOnLeft = centreOf(isCrossCore(op) ? OtherCores : waits ? sync.from : sync.to) > mark.x;
    picture.text("small axis", {mark.x + (isOnLeft ? -9 : 9), mark.y + 3.5},
                 oneLine((waits ? "wait " : "set ") + (sync.event ? eventText(*sync.event) : ""), 12),
                 isOnLeft ? Picture::Anchor::End : Picture::Anchor::Start);
    picture.endItem();
  }

  /// "6+slot" for `$slot.1 + 6`.
  static std::string eventText(const Scalar &event) {
    const auto [variable, base] = llvm::StringRef(event.text).split(" + ");
    return variable.starts_with("$slot") && !base.empty() ? base.str() + "+slot" : event.text;
  }

  /// It runs up or down only between the lanes, each kind of arrow at a distance of its own.
  void arrow(llvm::StringRef style, Point from, Point to, const Operation &set, const Operation &wait) {
    const double side = from.x < to.x ? 1 : -1, down = from.y <= to.y ? 1 : -1;
    const double shift = style == "signal" ? 0 : (style == "carried" ? 9 : 18);
    const double x = to.x - side * (LaneWidth / 2 - shift), bend = std::min(6.0, std::abs(to.y - from.y) / 2);
    from.x += 5 * side;
    to.x -= 6 * side;
    const Point a{x - side * bend, from.y}, b{x, from.y + down * bend}, c{x, to.y - down * bend},
        d{x + side * bend, to.y};
    const Point first{x, from.y}, second{x, to.y};
    picture.arrow(style, {from, from, a, a, first, first, b, b, c, c, second, second, d, d, to, to},
                  numbers[set.magic], numbers[wait.magic]);
  }

  void drawFlags(const Operation &op) {
    if (isCrossCore(op)) {
      const Point own = markOf(op), far{centreOf(OtherCores), own.y};
      const bool waits = op.sync->action.starts_with("wait");
      return arrow("signal", waits ? far : own, waits ? own : far, op, op);
    }
    for (Id magic : op.sync->setBy) {
      const Operation &set = ops[magic];
      arrow(magic > op.magic          ? "carried"
            : set.parent == op.parent ? "signal"
                                      : "signal far",
            markOf(set), markOf(op), set, op);
    }
  }

  const Items &block;
  const std::vector<Operation> &ops;
  Picture picture;
  double left = 0;
  std::map<std::string, double> centres;
  std::vector<double> rows; ///< The y of each operation.
  std::vector<Box> boxes;
  std::map<Id, size_t> numbers;
};

} // namespace

Picture drawPipes(const Items &block) { return PipeDiagram(block).draw(); }

} // namespace ptoc::draw
