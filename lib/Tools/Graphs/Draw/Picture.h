#pragma once

#include "Tools/Graphs/Dump/Records.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <set>

namespace ptoc::draw {

struct Point {
  double x = 0, y = 0;
};

struct Rect {
  double x = 0, y = 0, width = 0, height = 0;

  double right() const { return x + width; }
  double bottom() const { return y + height; }
  Point centre() const { return {x + width / 2, y + height / 2}; }
};

/// The colours of one memory level.
struct Tone {
  const char *level; ///< As a dump names it.
  const char *name, *style, *fill, *stroke;
};
llvm::ArrayRef<Tone> allTones();
const Tone &toneOf(llvm::StringRef level);

using Fields = std::vector<std::pair<std::string, std::string>>;
using Lines = std::set<dump::Line>;

/// Whatever a user can select.
struct Item {
  std::string kind; ///< A class of picture.css.
  std::string title;
  Fields fields;
  const Tone *tone = nullptr;
  dump::Line line;  ///< Its own.
  Lines lines;      ///< All that it stands for.
  dump::Ids blocks; ///< Those that it calls.
  Rect bounds;
};

/// SVG elements, and the items among them.
class Picture {
public:
  enum class Anchor : uint8_t { Start, Middle, End };
  /// The width of a column of text, in the two sizes of picture.css.
  static constexpr double ColumnWidth = 7.25, SmallColumnWidth = 6.35;

  /// What is drawn until `endItem` belongs to the item. Gives its number.
  size_t beginItem(Item item);
  void endItem() { svg += "</g>\n"; }

  // `style` is a list of classes.
  void rect(llvm::StringRef style, Rect rect, double radius = 0);
  void line(llvm::StringRef style, Point from, Point to);
  /// `at.y` is the baseline.
  void text(llvm::StringRef style, Point at, llvm::StringRef text, Anchor anchor = Anchor::Start);
  /// Cubic curves through `points`, which are 3n + 1, with a head at the end. It joins two items.
  void arrow(llvm::StringRef style, llvm::ArrayRef<Point> points, size_t from, size_t to);

  std::string title;
  std::string note; ///< What it shows, or why there is nothing to show.
  double width = 0, height = 0;
  std::string svg;
  std::vector<Item> items;
};

/// picture.css, and a class for each tone.
std::string pictureStyle();
/// An SVG file, with the title and a legend above the picture.
std::string svgFile(const Picture &picture);

} // namespace ptoc::draw
