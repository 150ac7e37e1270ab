#include "Runtime/Module/Printing.h"

#include "Runtime/Module/Signature.h"
#include "Support/Elements.h"
#include "Support/FloatText.h"

#include <algorithm>
#include <utility>

namespace ptoc {
namespace {

// As in NumPy: a tensor of more elements shows only so many at each end of each axis.
constexpr int64_t MostElementsShown = 1000, EdgeItems = 3;

/// With the fewest digits that tell `value` from the other numbers of its type.
std::string shortestIn(DType dtype, float value) {
  constexpr int MostDigits = 5;
  for (int precision = 0; dtype != DType::F32 && precision < MostDigits; ++precision) {
    char digits[32];
    const char *end =
        std::to_chars(digits, std::end(digits), value, std::chars_format::scientific, precision).ptr;
    float shorter = 0;
    std::from_chars(digits, end, shorter);
    std::byte rounded[sizeof shorter];
    storeFloat(rounded, dtype, shorter);
    // A whole number keeps its digits, so that 4096 does not show as 4100.
    if (loadFloat(rounded, dtype) == value &&
        (shorter == value || std::abs(value) >= 1e7F || value != std::trunc(value)))
      return floatText(shorter);
  }
  return floatText(value);
}

std::string elementText(DType dtype, const std::byte *element) {
  if (isFloat(dtype))
    return shortestIn(dtype, loadFloat(element, dtype));
  const int64_t value = loadInteger(element, dtype);
  return dtype != DType::Bool ? std::to_string(value) : value ? "true" : "false";
}

/// Nested brackets around the valid elements, of which there are some.
class ElementTable {
public:
  explicit ElementTable(const PrintedTensor &tensor) : tensor(tensor), index(tensor.valid.size()) {
    double count = 1;
    for (int64_t extent : tensor.valid)
      count *= static_cast<double>(extent);
    isAbbreviated = count > MostElementsShown;
    visit(0);
  }

  std::string text() const {
    std::string text;
    for (const auto &[before, element] : cells)
      text += before + std::string(index.size() > 1 ? width - element.size() : 0, ' ') + element;
    return text + punctuation;
  }

private:
  void visit(size_t axis) {
    if (axis == index.size()) {
      cells.emplace_back(std::exchange(punctuation, {}), elementText(tensor.dtype, tensor.elementAt(index)));
      width = std::max(width, cells.back().second.size());
      return;
    }
    const size_t innerAxes = index.size() - axis - 1;
    const std::string separator =
        "," + std::string(innerAxes, '\n') + std::string(innerAxes ? axis + 1 : 1, ' ');
    const int64_t extent = tensor.valid[axis];
    punctuation += "[";
    for (int64_t i = 0; i < extent; ++i) {
      punctuation += i ? separator : "";
      if (isAbbreviated && i == EdgeItems && extent > 2 * EdgeItems) {
        punctuation += "..." + separator;
        i = extent - EdgeItems;
      }
      index[axis] = i;
      visit(axis + 1);
    }
    punctuation += "]";
  }

  const PrintedTensor &tensor;
  std::vector<int64_t> index;
  bool isAbbreviated = false;
  std::vector<std::pair<std::string, std::string>> cells; ///< What precedes each element, and its text.
  std::string punctuation;                                ///< Since the last element.
  size_t width = 0;
};

} // namespace

std::string fillHoles(std::string_view pattern, size_t count,
                      const std::function<std::string(size_t)> &textOf) {
  std::string text;
  for (size_t filled = 0; !pattern.empty();) {
    const bool isHole = pattern.starts_with("{}") && filled < count;
    if (isHole)
      text += textOf(filled++);
    else
      text += pattern.front();
    pattern.remove_prefix(isHole || pattern.starts_with("{{") ? 2 : 1);
  }
  return text;
}

void PrintWriter::write(std::string_view pattern, std::span<const PrintedScalar> arguments) {
  pending += fillHoles(pattern, arguments.size(), [&](size_t i) {
    const auto [word, isFloat] = arguments[i];
    return isFloat ? floatText(wordToFloat(word)) : std::to_string(word);
  });
  if (pending.ends_with('\n'))
    hook(std::exchange(pending, {}));
}

void PrintWriter::write(const PrintedTensor &tensor) {
  pending += std::string(nameOf(tensor.dtype)) + formatShape(tensor.shape);
  if (tensor.valid != tensor.shape)
    pending += " valid" + formatShape(tensor.valid);
  if (std::ranges::any_of(tensor.valid, [](int64_t extent) { return extent <= 0; }))
    pending += " []";
  else
    pending += (tensor.valid.size() > 1 ? "\n" : " ") + ElementTable(tensor).text();
}

} // namespace ptoc
