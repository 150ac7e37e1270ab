#include "Tools/Graphs/Draw/Chart.h"

#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace ptoc::draw {
namespace {

constexpr double PreferredWidth = 760, NarrowestStep = 18, LowestBar = 16, HeadingHeight = 44;

/// The y of each address at which a bar starts or ends.
std::map<double, double> scaleFor(llvm::ArrayRef<Chart::Bar> bars, double height) {
  std::map<double, double> ys{{0, 0}};
  std::multimap<double, double> startsByEnd;
  for (const Chart::Bar &bar : bars) {
    ys[bar.address] = ys[bar.address + bar.bytes] = 0;
    startsByEnd.emplace(bar.address + bar.bytes, bar.address);
  }
  const double perByte = height / std::max(1.0, ys.rbegin()->first);
  for (auto previous = ys.begin(), next = std::next(previous); next != ys.end(); previous = next++) {
    next->second = previous->second + (next->first - previous->first) * perByte;
    for (const auto &[end, start] : llvm::make_range(startsByEnd.equal_range(next->first)))
      next->second = std::max(next->second, ys[start] + LowestBar);
  }
  return ys;
}

} // namespace

Chart::Chart(Picture &picture, std::vector<std::string> steps)
    : picture(picture), steps(std::move(steps)),
      stepWidth(std::max(NarrowestStep, PreferredWidth / std::max<double>(1, this->steps.size()))) {
  picture.width = xOf(std::max<int64_t>(1, std::ssize(this->steps)));
}

double Chart::xOf(int64_t step) const {
  return AxisWidth + stepWidth * static_cast<double>(std::min(step, std::max<int64_t>(1, std::ssize(steps))));
}

void Chart::add(const std::string &heading, std::vector<Bar> bars, double height) {
  const double top = picture.height + HeadingHeight;
  std::map<double, double> ys = scaleFor(bars, height);
  const double bottom = top + std::max(ys.rbegin()->second, LowestBar);
  picture.text("heading", {AxisWidth, top - 12}, heading);
  picture.rect("plot", {AxisWidth, top, picture.width - AxisWidth, bottom - top});
  for (int64_t step = 1; step < std::ssize(steps); ++step)
    picture.line("rule", {xOf(step), top}, {xOf(step), bottom});
  double lastLabel = -LowestBar;
  for (const auto &[address, y] : ys)
    if (y - lastLabel >= 12) {
      lastLabel = y;
      picture.line("rule", {AxisWidth - 4, top + y}, {picture.width, top + y});
      picture.text("small axis", {AxisWidth - 8, top + y + 4},
                   address < 1e8 ? llvm::formatv("{0:F0}", address).str() : sizeText(address),
                   Picture::Anchor::End);
    }

  for (Bar &bar : bars) {
    const double left = xOf(bar.steps[0]), right = xOf(std::min(bar.steps[1], INT64_MAX - 1) + 1);
    const Rect at{left + 1, top + ys[bar.address] + 0.5, std::max(right - left - 2, 1.0),
                  std::max(ys[bar.address + bar.bytes] - ys[bar.address] - 1, 1.0)};
    bar.item.bounds = at;
    picture.beginItem(std::move(bar.item));
    picture.rect("body toned", at, 3);
    const bool isSplit = bar.hasTwoSlots && at.height >= 2 * LowestBar - 2;
    if (isSplit)
      picture.line("toned split", {at.x, at.centre().y}, {at.right(), at.centre().y});
    if (const int columns = static_cast<int>((at.width - 8) / Picture::SmallColumnWidth); columns >= 3)
      picture.text("small", {at.x + 5, at.y + at.height / (isSplit ? 4 : 2) + 3.5},
                   oneLine(columnsOf(oneLine(bar.label)) <= columns ? bar.label : bar.shortLabel, columns));
    picture.endItem();
  }
  picture.height = bottom;
}

void Chart::addSteps() {
  constexpr int LongestName = 24;
  const bool isUpright = llvm::all_of(steps, [&](const std::string &name) {
    return columnsOf(oneLine(name)) * Picture::SmallColumnWidth < stepWidth - 4;
  });
  for (const auto &[step, name] : llvm::enumerate(steps)) {
    const Point at{xOf(static_cast<int64_t>(step)) + stepWidth / 2, picture.height + (isUpright ? 16 : 10)};
    picture.svg += llvm::formatv("<g transform=\"translate({0:F1},{1:F1}) rotate({2})\">", at.x, at.y,
                                 isUpright ? 0 : -55);
    picture.text("small axis", {}, oneLine(name, LongestName),
                 isUpright ? Picture::Anchor::Middle : Picture::Anchor::End);
    picture.svg += "</g>";
  }
  picture.height += isUpright ? 24 : 100;
}

} // namespace ptoc::draw
