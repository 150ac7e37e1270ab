#include "Tools/Bisect/Bisection.h"

#include <cmath>

namespace ptoc::bisect {

double Bisection::chanceOfAllPass() const { return std::pow(1 - failureRate(), trials.front().runs); }

double Bisection::confidence() const {
  if (!trials.back().changesBuild)
    return 0;
  // If the two builds were alike, each failure could as well have fallen on any run of either.
  const Trial &baseline = trials.front();
  double allInBaseline = 1;
  for (int i = 0; i < baseline.failed(); ++i)
    allInBaseline *= static_cast<double>(baseline.runs - i) / (baseline.runs + trials.back().runs - i);
  return 1 - allInBaseline;
}

double Bisection::highestUnseenRate() const { return 1 - std::pow(0.05, 1.0 / trials.front().runs); }

int Bisection::runsForCertainty() const {
  return static_cast<int>(std::log(0.01) / std::log1p(-failureRate())) + 1;
}

} // namespace ptoc::bisect
