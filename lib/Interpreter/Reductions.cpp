#include "Interpreter/Element.h"
#include "Interpreter/Operations.h"

#include <cmath>
#include <numeric>

namespace ptoc::reference {
namespace {

/// One line of a result.
struct OutputLine {
  DType dtype;
  std::byte *start;
  int64_t stride, length;

  void set(int64_t i, auto value) const { store(dtype, start + i * stride, value); }
};

/// Calls `compute` with the valid elements of each line of `x` along `axis`, and that line of the result.
template <typename Compute>
Tensor mapLines(const Tensor &x, size_t axis, const Layout &result, Compute &&compute) {
  Tensor y = Tensor::allocate(result);
  Extents extent = y.valid;
  extent[axis] = x.valid[axis];
  const Tensor source = x.first(extent);
  withNumberType(x.dtype, [&]<typename Number>(Number) {
    std::vector<Number> line(extent[axis]);
    const auto visit = [&](std::byte *out, const std::byte *in) {
      for (int64_t i = 0; i < extent[axis]; ++i)
        line[i] = load<Number>(x.dtype, in + i * source.strides[axis]);
      compute(line, OutputLine{y.dtype, out, y.strides[axis], y.valid[axis]});
    };
    forEachElement(visit, y.lineStarts(axis), source);
  });
  return y;
}

/// The position of the first NaN, or else of the first greatest or least element; 0 if there is none.
template <typename Number>
int64_t positionOfExtreme(const std::vector<Number> &line, bool greatest) {
  auto found = std::ranges::find_if(line, [](Number value) { return std::isnan(value); });
  if (found == line.end())
    found = greatest ? std::ranges::max_element(line) : std::ranges::min_element(line);
  return found - line.begin();
}

template <typename Number>
Number fold(Reduction kind, const std::vector<Number> &line, DType dtype) {
  if (kind == Reduction::Sum)
    return std::accumulate(line.begin(), line.end(), Number{0}, [](Number a, Number b) { return add(a, b); });
  if (kind == Reduction::Prod)
    return std::accumulate(line.begin(), line.end(), Number{1},
                           [](Number a, Number b) { return multiply(a, b); });
  const bool greatest = kind == Reduction::Max;
  if (!line.empty())
    return std::accumulate(line.begin(), line.end(), line.front(),
                           [&](Number a, Number b) { return greatest ? maximum(a, b) : minimum(a, b); });
  if constexpr (std::floating_point<Number>)
    return greatest ? -HUGE_VAL : HUGE_VAL;
  else
    return greatest ? lowestInteger(dtype) : highestInteger(dtype);
}

/// The last two axes of `x` from `start`, as a row-major matrix.
template <typename Number>
void loadMatrix(const Tensor &x, const std::byte *start, std::vector<Number> &matrix) {
  const size_t rows = x.rank() - 2, cols = x.rank() - 1;
  matrix.clear();
  for (int64_t row = 0; row < x.valid[rows]; ++row)
    for (int64_t col = 0; col < x.valid[cols]; ++col)
      matrix.push_back(load<Number>(x.dtype, start + row * x.strides[rows] + col * x.strides[cols]));
}

/// `sums` becomes the product of the row `left` and the matrix `right`.
template <typename Number>
void multiplyRow(llvm::ArrayRef<Number> left, const Number *right, std::vector<Number> &sums) {
  std::ranges::fill(sums, 0);
  for (const Number factor : left)
    for (Number &sum : sums)
      sum = add(sum, multiply(factor, *right++));
}

} // namespace

Tensor reduce(Reduction kind, const Tensor &x, size_t axis, const Layout &result) {
  return mapLines(x, axis, result,
                  [&](const auto &line, const OutputLine &out) { out.set(0, fold(kind, line, x.dtype)); });
}

Tensor argReduce(Reduction kind, const Tensor &x, size_t axis, const Layout &result) {
  return mapLines(x, axis, result, [&](const auto &line, const OutputLine &out) {
    out.set(0, positionOfExtreme(line, kind == Reduction::Max));
  });
}

Tensor cumsum(const Tensor &x, size_t axis, const Layout &result) {
  return mapLines(x.first(result.valid), axis, result, [](auto &line, const OutputLine &out) {
    std::partial_sum(line.begin(), line.end(), line.begin(), [](auto a, auto b) { return add(a, b); });
    for (int64_t i = 0; i < out.length; ++i)
      out.set(i, line[i]);
  });
}

Tensor argsort(const Tensor &x, size_t axis, bool descending, const Layout &result) {
  require(result.valid[axis] <= x.valid[axis], "it has more results than valid elements");
  std::vector<int64_t> order(x.valid[axis]);
  return mapLines(x, axis, result, [&](const auto &line, const OutputLine &out) {
    const auto sortsBelow = [&](int64_t i, int64_t j) { // NaN counts as the greatest.
      return !std::isnan(line[i]) && (std::isnan(line[j]) || line[i] < line[j]);
    };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](int64_t i, int64_t j) {
      const bool below = sortsBelow(i, j), isTie = below == sortsBelow(j, i);
      return isTie ? i < j : below != descending;
    });
    for (int64_t i = 0; i < out.length; ++i)
      out.set(i, order[i]);
  });
}

Tensor scaled(const Tensor &x, const Tensor &scales, size_t axis) {
  Tensor y = Tensor::allocate({DType::F32, x.shape, x.valid});
  Extents groups = x.valid;
  groups[axis] = (groups[axis] + ScaleGroup - 1) / ScaleGroup;
  const Tensor factors = scales.stretched(groups);
  const auto scaleLine = [&](std::byte *out, const std::byte *in, const std::byte *factor) {
    for (int64_t i = 0; i < y.valid[axis]; ++i)
      store(y.dtype, out + i * y.strides[axis],
            load<double>(x.dtype, in + i * x.strides[axis]) *
                load<double>(scales.dtype, factor + i / ScaleGroup * factors.strides[axis]));
  };
  forEachElement(scaleLine, y.lineStarts(axis), x, factors);
  return y;
}

Tensor matmul(const Tensor &a, const Tensor &b, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  const size_t rows = y.rank() - 2, cols = y.rank() - 1;
  const int64_t depth = std::min(a.valid[cols], b.valid[rows]);
  if (depth == 0)
    return y;
  Extents leftExtent = y.valid, rightExtent = y.valid;
  leftExtent[cols] = rightExtent[rows] = depth;
  const Tensor left = a.stretched(leftExtent), right = b.stretched(rightExtent);
  withNumberType(a.dtype, [&]<typename Number>(Number) {
    std::vector<Number> leftMatrix, rightMatrix, sums(y.valid[cols]);
    const auto multiplyMatrices = [&](std::byte *out, const std::byte *leftStart,
                                      const std::byte *rightStart) {
      loadMatrix(left, leftStart, leftMatrix);
      loadMatrix(right, rightStart, rightMatrix);
      for (int64_t row = 0; row < y.valid[rows]; ++row) {
        multiplyRow(llvm::ArrayRef(leftMatrix).slice(row * depth, depth), rightMatrix.data(), sums);
        for (int64_t col = 0; col < y.valid[cols]; ++col)
          store(y.dtype, out + row * y.strides[rows] + col * y.strides[cols], sums[col]);
      }
    };
    forEachElement(multiplyMatrices, y.lineStarts(rows).lineStarts(cols), left, right);
  });
  return y;
}

} // namespace ptoc::reference
