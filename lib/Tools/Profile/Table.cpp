#include "Tools/Profile/Table.h"

#include "Support/Strings.h"

#include <algorithm>
#include <sstream>

namespace ptoc::profile {
namespace {

constexpr size_t WidestCell = 100, ParagraphWidth = 106;

size_t widthOf(const std::string &cell) { return std::ranges::count_if(cell, startsCharacter); }

/// One line of bounded width, with nothing that a terminal would act on.
std::string tidy(const std::string &text) {
  std::string cell;
  size_t width = 0;
  for (const char byte : text) {
    if (startsCharacter(byte) && ++width > WidestCell)
      return cell + "...";
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80 && code < 0xA0 && cell.ends_with('\xC2')) // U+0080 to U+009F are controls too.
      cell.back() = ' ';
    else
      cell += code < ' ' || code == 0x7F ? ' ' : byte;
  }
  return cell;
}

} // namespace

void Table::add(Row row) {
  std::ranges::transform(row, row.begin(), tidy);
  rows.push_back(std::move(row));
}

void Table::print(std::ostream &out) const {
  std::vector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      if (i < numberColumns || i + 1 < row.size()) // The last text of a row may run on.
        widths[i] = std::max(widths[i], widthOf(row[i]));
  for (const Row &row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], widthOf(row[i])), ' ');
      line += "  " + (i < numberColumns ? padding + row[i] : row[i] + padding);
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << "\n";
  }
}

void printParagraph(std::ostream &out, const std::string &text) {
  std::istringstream words(text);
  std::string line = " ";
  for (std::string word; words >> word; line += " " + tidy(word))
    if (line.size() + word.size() >= ParagraphWidth) {
      out << line << "\n";
      line = "   ";
    }
  out << line << "\n";
}

} // namespace ptoc::profile
