#include "Support/Error.h"
#include "Tools/Graphs/Dump/Json.h"
#include "Tools/Graphs/Dump/Schema.h"
#include "Tools/Graphs/Dump/Validate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace ptoc::dump {
namespace {

using Json = llvm::json::Value;

/// A value of a file, and the way to it.
class Reader {
public:
  Reader(const std::string &file, const Json &value) : file(file), value(value) {}

  template <class T>
  void operator()(llvm::StringRef key, T &target) {
    member(key).read(target);
  }
  template <class T>
  void derived(llvm::StringRef, const T &) {}
  template <class Members>
  void object(llvm::StringRef key, Members members) {
    Reader inner = member(key);
    members(inner);
  }
  template <class T>
  void rows(llvm::StringRef key, std::vector<T> &records) {
    (*this)(key, records);
  }

private:
  Reader(const Reader &outer, const Json &value, llvm::StringRef key, size_t index = 0)
      : file(outer.file), value(value), outer(&outer), key(key), index(index) {}

  std::string path() const {
    if (!outer)
      return "";
    return outer->path() + (key.empty() ? "[" + std::to_string(index) + "]" : "." + key.str());
  }
  template <class Found>
  decltype(auto) need(const Found &found, const std::string &what) const {
    if (!found)
      refuseDump(file, "is damaged: " + (outer ? path().substr(1) : "it") + " should " + what);
    return *found;
  }
  Reader member(llvm::StringRef name) const {
    const Json *found = need(value.getAsObject(), "be an object").get(name);
    return {*this, found ? *found : need(found, "have the key '" + name.str() + "'"), name};
  }

  void read(int64_t &number) { number = need(value.getAsInteger(), "be an integer"); }
  void read(bool &truth) { truth = need(value.getAsBoolean(), "be true or false"); }
  void read(std::string &text) { text = need(value.getAsString(), "be a string"); }
  void read(Scalar &scalar) {
    scalar.number = value.getAsInteger();
    scalar.text = scalar.number ? std::to_string(*scalar.number)
                                : need(value.getAsString(), "be an integer or a string").str();
  }
  void read(Interval &interval) {
    Ids ends;
    read(ends);
    const bool isOrdered = ends.size() == 2 && 0 <= ends[0] && ends[0] <= ends[1];
    interval = need(isOrdered ? std::optional(Interval{ends[0], ends[1]}) : std::nullopt,
                    "be two numbers that rise from 0 or more");
  }
  void read(Attributes &attributes) {
    for (const auto &[name, content] : need(value.getAsObject(), "be an object")) {
      Attribute &entry = attributes.entries.emplace_back(name.str(), content.getAsArray() != nullptr);
      Reader inner(*this, content, name);
      entry.isList ? inner.read(entry.values) : inner.read(entry.values.emplace_back());
    }
    std::ranges::sort(attributes.entries, {}, &Attribute::name);
  }
  template <class Enum>
  void readEnumerator(Enum &target, Enum last) {
    int64_t number = 0;
    read(number);
    const bool isKnown = 0 <= number && number <= static_cast<int>(last);
    target = static_cast<Enum>(
        need(isKnown ? &number : nullptr, "be from 0 to " + std::to_string(static_cast<int>(last))));
  }
  void read(NodeType &type) { readEnumerator(type, NodeType::Outcast); }
  void read(GraphType &type) { readEnumerator(type, GraphType::Block); }
  template <class T>
  void read(std::vector<T> &list) {
    for (const auto &[i, element] : llvm::enumerate(need(value.getAsArray(), "be a list")))
      Reader(*this, element, "", i).read(list.emplace_back());
  }
  template <class T>
  void read(std::optional<T> &target) {
    if (!value.getAsNull())
      read(target.emplace());
  }
  template <class Record>
  void read(Record &record) {
    keys(*this, record);
  }

  const std::string &file;
  const Json &value;
  const Reader *outer = nullptr;
  llvm::StringRef key;
  size_t index = 0;
};

/// The parser recurses, so a file of brackets would overflow the stack.
bool nestsTooDeep(std::string_view json) {
  constexpr int DeepestNesting = 64;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < json.size() && depth <= DeepestNesting; ++i) {
    const char c = json[i];
    i += c == '\\';
    inString ^= c == '"';
    if (!inString)
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > DeepestNesting;
}

template <class File>
File parse(const std::string &path, llvm::StringRef json) {
  json.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeep(json))
    refuseDump(path, "is damaged: its lists and objects nest too deep");
  llvm::Expected<Json> value = llvm::json::parse(json);
  if (!value)
    refuseDump(path, "is not JSON: " + llvm::toString(value.takeError()));
  const llvm::json::Object *top = value->getAsObject();
  if (!top || top->getString("producer") != Producer)
    refuseDump(path, "was not written by ptoc");
  if (top->getString("version") != Version)
    refuseDump(path, "was written by another release of ptoc");
  File file;
  Reader reader(path, *value);
  keys(reader, file);
  validate(path, file);
  return file;
}

} // namespace

GraphFile parseGraphFile(const std::string &path, std::string_view json) {
  return parse<GraphFile>(path, json);
}

ProgramFile parseProgramFile(const std::string &path, std::string_view json) {
  return parse<ProgramFile>(path, json);
}

void refuseDump(const std::string &path, const std::string &reason) {
  throw Error({.code = ErrorCode::InvalidGraph,
               .message = "'" + path + "' " + reason,
               .fix = "write the folder with 'ptoc FILE --dump-graphs=DIR', or run 'ptoc graph FILE'"});
}

} // namespace ptoc::dump
