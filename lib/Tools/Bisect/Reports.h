#pragma once

#include "Tools/Bisect/Bisection.h"

#include <iosfwd>

namespace ptoc::bisect {

/// A row for each trial, which gains a mark as each run ends.
class Table {
public:
  explicit Table(std::ostream &out) : out(out) {}
  /// Ends a row that an error has cut short.
  ~Table();

  /// After each run of `trial`, which will have `planned` of them.
  void update(const Trial &trial, bool passed, int planned);

private:
  void beginRow(const Trial &trial, int planned);

  std::ostream &out;
  bool hasHeading = false, isRowOpen = false;
  char mark = '.'; ///< Of the runs since the last that was shown.
};

/// The first failure, the verdict, how sure it is, and what to do next.
std::string summaryOf(const Bisection &bisection);
std::string jsonOf(const Bisection &bisection);

} // namespace ptoc::bisect
