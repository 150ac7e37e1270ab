#include "Tools/Launch/Npy.h"

#include <charconv>
#include <cstring>
#include <utility>

namespace ptoc::launch {
namespace {

constexpr std::string_view Magic = "\x93NUMPY";

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
public:
  HeaderParser(const std::string &path, std::string_view text) : path(path), rest(text) {}

  StoredTensor parse() {
    bool hasShape = false, hasOrder = false;
    expect("{");
    forEachItem("}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        parseType();
      } else if (key == "shape" && !std::exchange(hasShape, true)) {
        parseShape();
      } else {
        require(key == "fortran_order");
        hasOrder = true;
        stored.isColumnMajor = accept("True");
        require(stored.isColumnMajor || accept("False"));
      }
    });
    require(hasShape && hasOrder && !stored.type.empty());
    return stored;
  }

private:
  /// Arrays of records, text or objects cannot be used, but do no harm beside others in an .npz file.
  void parseType() {
    if (accept("[")) {
      const size_t end = rest.rfind(']');
      require(end != std::string_view::npos);
      rest.remove_prefix(end + 1);
      stored.type = "structured";
      return;
    }
    const std::string_view descr = quoted();
    std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
    stored.isBigEndian = descr.starts_with('>');
    uint8_t size = 0;
    if (code.empty() || std::string_view("fiubcV").find(code[0]) == std::string_view::npos ||
        std::from_chars(code.data() + 1, code.data() + code.size(), size).ec != std::errc() || size == 0) {
      stored.type = "'" + std::string(descr) + "' (not numbers)";
      return;
    }
    stored.elementSize = size;
    // That is how `ml_dtypes` saves its small types, and so it does not say which.
    const bool isVoid = code[0] == 'V' || code == "f1";
    const std::string kind = code[0] == 'c' ? "complex" : isVoid ? "void" : std::string(1, code[0]);
    const std::optional<DType> known = parseDType(code, &DTypeInfo::npyCode);
    const bool isNamed = known && !isCoded(*known);
    stored.type = isNamed ? std::string(nameOf(*known)) : kind + std::to_string(8 * size);
  }

  void parseShape() {
    expect("(");
    forEachItem(")", [&] {
      const auto [end, problem] =
          std::from_chars(rest.data(), rest.data() + rest.size(), stored.shape.emplace_back());
      require(problem == std::errc());
      rest.remove_prefix(end - rest.data());
      accept("L"); // Python 2
    });
  }

  template <typename Item>
  void forEachItem(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : '"';
    require(quote == '\'' || accept("\""));
    const size_t end = rest.find(quote);
    require(end != std::string_view::npos);
    return std::exchange(rest, rest.substr(end + 1)).substr(0, end);
  }

  bool accept(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    const bool isNext = rest.starts_with(token);
    rest.remove_prefix(isNext ? token.size() : 0);
    return isNext;
  }
  void expect(std::string_view token) { require(accept(token)); }
  void require(bool holds) const {
    if (!holds)
      refuseTensorFile(path, "its .npy header is malformed");
  }

  const std::string &path;
  std::string_view rest;
  StoredTensor stored;
};

std::string headerOf(const Tensor &tensor) {
  const std::string list = formatShape(tensor.shape);
  std::string text = std::string("{'descr': '") + (sizeOf(tensor.dtype) == 1 ? '|' : '<') +
                     std::string(dtypeInfo(tensor.dtype).npyCode) + "', 'fortran_order': False, 'shape': (" +
                     list.substr(1, list.size() - 2) + (tensor.shape.size() == 1 ? ",), }" : "), }");
  constexpr int64_t Preamble = Magic.size() + 4, Alignment = 64;
  text.resize(roundUp(Preamble + text.size() + 1, Alignment) - Preamble, ' ');
  text.back() = '\n';
  return std::string(Magic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

} // namespace

bool looksLikeNpy(std::string_view start) { return start.starts_with(Magic); }

StoredTensor readNpyHeader(const std::string &path, uint64_t totalBytes,
                           const std::function<std::string(uint64_t)> &readNext) {
  constexpr uint32_t MaxHeaderBytes = 1 << 16;
  const auto take = [&](uint64_t count) {
    std::string bytes = readNext(count);
    if (bytes.size() < count)
      refuseTensorFile(path, "it is truncated within its header");
    return bytes;
  };
  if (take(Magic.size()) != Magic)
    refuseTensorFile(path, "it holds a damaged .npy file");
  const int version = static_cast<uint8_t>(take(2)[0]);
  if (version < 1 || version > 3)
    refuseTensorFile(path, "it has .npy version " + std::to_string(version) + ", and ptoc reads 1 to 3");
  const size_t lengthBytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, take(lengthBytes).data(), lengthBytes);
  if (length > MaxHeaderBytes)
    refuseTensorFile(path,
                     "its header takes " + runtime::formatBytes(length) + ", which no plain array needs");

  const std::string text = take(length);
  StoredTensor stored = HeaderParser(path, text).parse();
  stored.offset = Magic.size() + 2 + lengthBytes + length;
  stored.bytes = totalBytes - stored.offset;
  if (stored.elementSize != 0)
    requireSize(path, stored);
  return stored;
}

void writeNpy(OutputFile &file, const Tensor &tensor) {
  if (npyTypeFor(tensor.dtype) != tensor.dtype)
    return writeNpy(file, tensor.widened(npyTypeFor(tensor.dtype)));
  file.write(headerOf(tensor));
  file.write(tensor.characters());
}

} // namespace ptoc::launch
