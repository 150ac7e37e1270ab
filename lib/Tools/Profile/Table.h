#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace ptoc::profile {

/// Text in aligned columns, for a terminal. Cells may hold users' text.
class Table {
public:
  using Row = std::vector<std::string>;

  /// The first `numberColumns` are aligned to the right.
  Table(Row headings, size_t numberColumns) : numberColumns(numberColumns) { add(std::move(headings)); }

  /// It may have fewer cells than there are columns.
  void add(Row row);
  void print(std::ostream &out) const;

private:
  size_t numberColumns;
  std::vector<Row> rows;
};

/// Indented, and broken at spaces.
void printParagraph(std::ostream &out, const std::string &text);

} // namespace ptoc::profile
