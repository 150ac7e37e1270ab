#include "Tools/Graphs/Draw/Picture.h"

#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace ptoc {
std::string_view styleOfPicture();
} // namespace ptoc

namespace ptoc::draw {
namespace {

constexpr Tone Tones[] = {
    {dump::GlobalMemory, "GM", "gm", "#dbeafe", "#3b82f6"},
    {"MEM_UB", "UB", "ub", "#d1fae5", "#10b981"},
    {"MEM_L1", "L1", "l1", "#fef3c7", "#d99a06"},
    {"MEM_L0A", "L0A", "l0a", "#ffe0cc", "#f06a1d"},
    {"MEM_L0B", "L0B", "l0b", "#fce0ef", "#e0479e"},
    {"MEM_L0C", "L0C", "l0c", "#e9defd", "#8b5cf6"},
    {dump::UnknownMemory, "unassigned", "unknown", "#ffffff", "#94a3b8"},
};

std::string number(double value) {
  const std::string text = llvm::formatv("{0:F1}", value);
  return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
}

std::string pair(Point point) { return number(point.x) + "," + number(point.y); }

} // namespace

llvm::ArrayRef<Tone> allTones() { return Tones; }

const Tone &toneOf(llvm::StringRef level) {
  return *llvm::find_if(allTones().drop_back(), [&](const Tone &tone) { return tone.level == level; });
}

size_t Picture::beginItem(Item item) {
  svg += llvm::formatv("<g class=\"item {0}{1}{2}\" data-item=\"{3}\">", item.kind, item.tone ? " " : "",
                       item.tone ? item.tone->style : "", items.size());
  items.push_back(std::move(item));
  return items.size() - 1;
}

void Picture::rect(llvm::StringRef style, Rect rect, double radius) {
  svg +=
      llvm::formatv(R"(<rect class="{0}" x="{1}" y="{2}" width="{3}" height="{4}" rx="{5}"/>)", style,
                    number(rect.x), number(rect.y), number(rect.width), number(rect.height), number(radius));
}

void Picture::line(llvm::StringRef style, Point from, Point to) {
  svg += llvm::formatv(R"(<path class="{0}" d="M{1}L{2}"/>)", style, pair(from), pair(to));
}

void Picture::text(llvm::StringRef style, Point at, llvm::StringRef text, Anchor anchor) {
  static constexpr const char *Anchors[] = {"", " middle", " end"};
  svg += llvm::formatv(R"(<text class="{0}{1}" x="{2}" y="{3}">{4}</text>)", style,
                       Anchors[static_cast<int>(anchor)], number(at.x), number(at.y), escapedForXml(text));
}

void Picture::arrow(llvm::StringRef style, llvm::ArrayRef<Point> points, size_t from, size_t to) {
  std::string path = "M" + pair(points.front()) + "C";
  for (const Point &point : points.drop_front())
    path += pair(point) + " ";
  const Point tip = points.back();
  Point behind = points.front();
  for (const Point &point : points)
    if (std::hypot(point.x - tip.x, point.y - tip.y) > 2)
      behind = point;
  const double back = std::atan2(behind.y - tip.y, behind.x - tip.x);
  const auto barb = [&](double turn) {
    return pair({tip.x + 6 * std::cos(back + turn), tip.y + 6 * std::sin(back + turn)});
  };
  svg +=
      llvm::formatv("<path class=\"arrow {0}\" data-from=\"{1}\" data-to=\"{2}\" d=\"{3}M{4}L{5} {6}\"/>\n",
                    style, from, to, path, barb(0.5), pair(tip), barb(-0.5));
}

std::string pictureStyle() {
  std::string style(styleOfPicture());
  for (const Tone &tone : Tones)
    style += llvm::formatv(".{0} .toned {{ fill: {1}; stroke: {2}; }\n", tone.style, tone.fill, tone.stroke);
  return style;
}

std::string svgFile(const Picture &picture) {
  constexpr double Margin = 20, HeadHeight = 72;
  Picture head;
  head.text("heading", {Margin, 30}, picture.title);
  double x = Margin;
  for (const Tone &tone : Tones) {
    if (llvm::none_of(picture.items, [&](const Item &item) { return item.tone == &tone; }))
      continue;
    head.svg += std::string("<g class=\"") + tone.style + "\">";
    head.rect("toned", {x, 44, 14, 14}, 3);
    head.text("small", {x + 20, 55}, tone.name);
    head.svg += "</g>";
    x += 36 + columnsOf(tone.name) * Picture::SmallColumnWidth;
  }
  const double titleWidth = 1.4 * Picture::ColumnWidth * columnsOf(oneLine(picture.title));
  return llvm::formatv(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\">\n<title>{2}</title>\n<style>\n{3}</style>\n"
      "<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n{4}\n"
      "<g transform=\"translate({5})\">\n{6}</g>\n</svg>\n",
      number(std::max({picture.width, titleWidth, x}) + 2 * Margin),
      number(picture.height + HeadHeight + Margin), escapedForXml(picture.title), pictureStyle(), head.svg,
      pair({Margin, HeadHeight}), picture.svg);
}

} // namespace ptoc::draw
