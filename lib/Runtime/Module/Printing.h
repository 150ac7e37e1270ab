#pragma once

#include "Support/DType.h"

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace ptoc {

/// Receives what a kernel prints, in whole lines.
using PrintHook = std::function<void(std::string_view)>;

/// `pattern` with `textOf(i)` for its i-th `{}`, as far as there are `count` arguments; `{{` is a brace.
std::string fillHoles(std::string_view pattern, size_t count,
                      const std::function<std::string(size_t)> &textOf);

struct PrintedScalar {
  int64_t word;
  bool isFloat;
};

struct PrintedTensor {
  DType dtype;
  std::vector<int64_t> shape, valid;
  /// Asked only for the elements that are shown. The address need last only until the next call.
  std::function<const std::byte *(std::span<const int64_t> index)> elementAt;
};

/// The text of `print`, the same for the reference and every device.
class PrintWriter {
public:
  explicit PrintWriter(PrintHook hook = {}) : hook(std::move(hook)) {}

  /// Whether anything receives the text. If not, there is no need to write it.
  bool isHeard() const { return static_cast<bool>(hook); }
  /// Hands all that has been written to the hook, if it now ends in a line break.
  void write(std::string_view pattern, std::span<const PrintedScalar> arguments);
  void write(const PrintedTensor &tensor);

private:
  PrintHook hook;
  std::string pending;
};

} // namespace ptoc
