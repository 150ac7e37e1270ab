#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

namespace ptoc::draw {

std::string oneLine(llvm::StringRef text, int columns) {
  const std::string valid = llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
  std::string line;
  size_t lastCut = 0;
  // Combining marks have no width, so the bytes need a bound of their own.
  const size_t mostBytes = 8 * static_cast<size_t>(columns);
  for (llvm::StringRef rest = valid; !rest.empty();) {
    std::string character = rest.take_front(llvm::getNumBytesForUTF8(rest.front())).str();
    rest = rest.drop_front(character.size());
    if (static_cast<unsigned char>(character[0]) < ' ')
      character = {'\xE2', '\x90', static_cast<char>(0x80 + character[0])}; // Its picture, from U+2400.
    else if (columnsOf(character) < 0)
      character = "\uFFFD";
    if (columns > 0)
      lastCut = line.size();
    columns -= columnsOf(character);
    if (columns < 0 || line.size() > mostBytes)
      return line.substr(0, lastCut) + "…";
    line += character;
  }
  return line;
}

int columnsOf(llvm::StringRef line) { return llvm::sys::unicode::columnWidthUTF8(line); }

std::string escapedForXml(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(oneLine(text), out);
  return escaped;
}

std::string escapedForDot(llvm::StringRef text) {
  std::string escaped;
  for (const char c : oneLine(text))
    escaped += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

std::string listOf(llvm::ArrayRef<dump::Scalar> scalars) {
  return "[" + llvm::join(llvm::map_range(scalars, [](const dump::Scalar &s) { return s.text; }), ", ") + "]";
}

std::string sizeText(double bytes) {
  static constexpr const char *Units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(Units); ++unit)
    bytes /= 1024;
  const std::string number = llvm::formatv("{0:F1}", bytes);
  return llvm::StringRef(number).drop_back(number.ends_with(".0") ? 2 : 0).str() + " " + Units[unit];
}

std::string counted(size_t count, llvm::StringRef noun) {
  return std::to_string(count) + " " + noun.str() + (count == 1 ? "" : "s");
}

} // namespace ptoc::draw
