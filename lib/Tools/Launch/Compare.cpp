#include "Tools/Launch/Compare.h"

#include "Tools/Launch/DefaultTolerance.h"

#include <cmath>
#include <sstream>
#include <tuple>

namespace ptoc::launch {
namespace {

/// How far the difference exceeds what is allowed; not positive if the element passes.
long double excess(long double got, long double want, double rtol, double atol) {
  if (got == want || (std::isnan(got) && std::isnan(want)))
    return 0;
  if (!std::isfinite(got) || !std::isfinite(want))
    return INFINITY;
  return std::abs(got - want) - (atol + rtol * std::abs(want));
}

void unflatten(int64_t flat, const std::vector<int64_t> &shape, std::vector<int64_t> &index) {
  for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    index[axis] = flat % shape[axis];
}

} // namespace

std::optional<std::string> describeDifference(const Tensor &got, const Values &want, Tolerance tolerance) {
  if (got.shape != want.shape && !(want.shape.empty() && got.shape == std::vector<int64_t>{1}))
    return "'" + got.name + "' has shape " + formatShape(got.shape) + ", not " + formatShape(want.shape);
  const double rtol = tolerance.rtol.value_or(defaultRtol(got.dtype));
  const double atol = tolerance.atol ? *tolerance.atol
                      : rtol == 0    ? 0
                                     : rtol * ordinaryMagnitude(want, got.size());

  int64_t wrong = 0, worst = 0;
  long double worstExcess = 0;
  std::vector<int64_t> index(got.shape.size()), low = got.shape, high(got.shape.size());
  for (int64_t i = 0, count = got.size(); i < count; ++i) {
    const long double over = excess(got.valueAt(i), want.valueAt(i), rtol, atol);
    if (over <= 0)
      continue;
    ++wrong;
    if (over > worstExcess)
      std::tie(worst, worstExcess) = std::pair(i, over);
    unflatten(i, got.shape, index);
    for (size_t axis = 0; axis < index.size(); ++axis) {
      low[axis] = std::min(low[axis], index[axis]);
      high[axis] = std::max(high[axis], index[axis] + 1);
    }
  }
  if (wrong == 0)
    return std::nullopt;

  unflatten(worst, got.shape, index);
  std::ostringstream text;
  text.precision(3);
  text << wrong << " of " << got.size() << " elements of '" << got.name << "' differ (rtol " << rtol
       << ", atol " << atol << "); the worst is " << got.name << formatShape(index) << ": got "
       << got.textAt(worst) << ", want " << want.textAt(worst) << "; all lie in " << got.name << "[";
  for (size_t axis = 0; axis < index.size(); ++axis)
    text << (axis ? ", " : "") << low[axis] << ":" << high[axis];
  return text.str() + "]";
}

std::optional<std::string> describeEmptiness(const Tensor &tensor) {
  bool hasZero = false, hasNan = false;
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    const long double value = tensor.valueAt(i);
    if (value != 0 && !std::isnan(value))
      return std::nullopt;
    (value == 0 ? hasZero : hasNan) = true;
  }
  if (!hasNan)
    return hasZero ? "only zeros" : "no elements";
  return hasZero ? "only zeros and NaN" : "only NaN";
}

} // namespace ptoc::launch
