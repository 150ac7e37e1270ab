#include "Target/Ascend/Emit/CppText.h"

#include "Support/Strings.h"

namespace ptoc::isa {

std::string commentOf(std::string_view text) {
  std::string comment = "// ";
  for (char c : text)
    comment += static_cast<unsigned char>(c) < ' ' || c == '\x7F' ? ' ' : c;
  comment.erase(comment.find_last_not_of(' ') + 1);
  // A last backslash, or its trigraph, would make the next line part of the comment.
  if (comment.ends_with('\\') || comment.ends_with("?\?/"))
    comment += " //";
  return comment;
}

std::string identifierOf(std::string_view name, std::string_view fallback) {
  constexpr size_t MaxLength = 64;
  std::string identifier;
  for (char c : name.substr(0, MaxLength)) {
    const bool isLetter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (isLetter || (c >= '0' && c <= '9' && !identifier.empty()))
      identifier += c;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  }
  if (identifier.ends_with('_'))
    identifier.pop_back();
  return identifier.empty() ? std::string(fallback) : identifier;
}

std::string uniqueName(const std::string &base, std::set<std::string> &taken) {
  std::string name = base;
  for (int suffix = 2; !taken.insert(name).second; ++suffix)
    name = base + std::to_string(suffix);
  return name;
}

std::string callOf(std::string_view function, const std::vector<std::string> &arguments) {
  return std::string(function) + "(" + commaSeparated(arguments) + ")";
}

std::string cppTypeOf(DType type) { return std::string(dtypeInfo(type).ascendType); }

} // namespace ptoc::isa
