#pragma once

#include "Tools/Graphs/Draw/Picture.h"

namespace ptoc::draw {

/// Memory against time: steps of the program run to the right, and addresses down.
class Chart {
public:
  struct Bar {
    Item item;
    std::string label, shortLabel;
    double address, bytes;
    dump::Interval steps; ///< Inclusive.
    bool hasTwoSlots = false;
  };

  /// Room on the left for the addresses.
  static constexpr double AxisWidth = 72;

  /// Charts with the same `steps` line up. Each is added below the last.
  Chart(Picture &picture, std::vector<std::string> steps);

  /// Addresses are to scale within `height`, but no bar gets less than it needs to be read.
  void add(const std::string &heading, std::vector<Bar> bars, double height);
  /// Below the last chart: the names of the steps.
  void addSteps();

private:
  double xOf(int64_t step) const;

  Picture &picture;
  std::vector<std::string> steps;
  double stepWidth;
};

} // namespace ptoc::draw
