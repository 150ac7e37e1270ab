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
  HeaderParser(const InputFile &file, std::string_view text) : file(file), rest(text) {}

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
  void parseType() {
    if (accept("["))
      refuseTensorFile(file, "it holds a structured array", "save one field of it");
    const std::string_view descr = quoted();
    std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
    stored.isBigEndian = descr.starts_with('>');
    uint8_t size = 0;
    if (code.empty() || std::string_view("fiubcV").find(code[0]) == std::string_view::npos ||
        std::from_chars(code.data() + 1, code.data() + code.size(), size).ec != std::errc() || size == 0)
      refuseTensorFile(file, "its elements, of NumPy type '" + std::string(descr) + "', are not numbers");
    stored.elementSize = size;
    const std::string kind = code[0] == 'c' ? "complex" : code[0] == 'V' ? "void" : std::string(1, code[0]);
    stored.type = code == "b1" ? "bool" : code == "V2" ? "bf16" : kind + std::to_string(8 * size);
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
      refuseTensorFile(file, "its .npy header is malformed");
  }

  const InputFile &file;
  std::string_view rest;
  StoredTensor stored;
};

std::string headerOf(const Tensor &tensor) {
  const char kind = tensor.dtype == DType::Bool ? 'b' : nameOf(tensor.dtype).front();
  const std::string list = formatShape(tensor.shape);
  std::string text = std::string("{'descr': '") + (sizeOf(tensor.dtype) == 1 ? '|' : '<') + kind +
                     std::to_string(sizeOf(tensor.dtype)) + "', 'fortran_order': False, 'shape': (" +
                     list.substr(1, list.size() - 2) + (tensor.shape.size() == 1 ? ",), }" : "), }");
  constexpr int64_t Preamble = Magic.size() + 4, Alignment = 64;
  text.resize(roundUp(Preamble + text.size() + 1, Alignment) - Preamble, ' ');
  text.back() = '\n';
  return std::string(Magic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

} // namespace

bool looksLikeNpy(std::string_view start) { return start.starts_with(Magic); }

StoredTensor readNpyHeader(InputFile &file) {
  constexpr uint32_t MaxHeaderBytes = 1 << 16;
  const std::string preamble = file.read(Magic.size(), 6);
  if (preamble.size() < 6)
    refuseTensorFile(file, "it is truncated within its header");
  const int version = static_cast<uint8_t>(preamble[0]);
  if (version < 1 || version > 3)
    refuseTensorFile(file, "it has .npy version " + std::to_string(version) + ", and ptoc reads 1 to 3");
  const size_t lengthBytes = version == 1 ? 2 : 4, start = Magic.size() + 2 + lengthBytes;
  uint32_t length = 0;
  std::memcpy(&length, &preamble[2], lengthBytes);
  if (start + length > file.size())
    refuseTensorFile(file, "it is truncated within its header");
  if (length > MaxHeaderBytes)
    refuseTensorFile(file,
                     "its header takes " + runtime::formatBytes(length) + ", which no plain array needs");

  const std::string text = file.read(start, length);
  StoredTensor stored = HeaderParser(file, text).parse();
  stored.offset = start + length;
  stored.bytes = file.size() - stored.offset;
  requireSize(file, stored);
  return stored;
}

void writeNpy(OutputFile &file, const Tensor &tensor) {
  if (tensor.dtype == DType::BF16)
    return writeNpy(file, tensor.widened());
  file.write(headerOf(tensor));
  file.write(tensor.characters());
}

} // namespace ptoc::launch
