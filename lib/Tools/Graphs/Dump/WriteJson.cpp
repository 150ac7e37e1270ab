#include "Tools/Graphs/Dump/Json.h"
#include "Tools/Graphs/Dump/Schema.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace ptoc::dump {
namespace {

class ObjectWriter {
public:
  explicit ObjectWriter(llvm::raw_ostream &out) : out(out) {}

  template <class T>
  void operator()(llvm::StringRef key, T &member) {
    begin(key);
    write(member);
  }
  template <class T>
  void derived(llvm::StringRef key, T value) {
    (*this)(key, value);
  }
  template <class Members>
  void object(llvm::StringRef key, Members members) {
    begin(key);
    writeObject(members);
  }
  template <class T>
  void rows(llvm::StringRef key, std::vector<T> &records) {
    begin(key);
    writeList(records, "\n");
  }

  template <class Record>
  void write(Record &record) {
    if constexpr (std::is_enum_v<Record>)
      out << static_cast<int>(record);
    else
      writeObject([&](ObjectWriter &inner) { keys(inner, record); });
  }

private:
  void begin(llvm::StringRef key) {
    out << comma;
    writeText(key);
    out << ": ";
  }

  void writeText(llvm::StringRef text) {
    out << (llvm::json::isUTF8(text) ? llvm::json::Value(text) : llvm::json::fixUTF8(text));
  }
  template <class Members>
  void writeObject(Members members) {
    ObjectWriter inner(out << '{');
    members(inner);
    out << '}';
  }
  template <class List>
  void writeList(List &list, llvm::StringRef lineBreak = "") {
    llvm::ListSeparator separator(lineBreak.empty() ? ", " : ",");
    out << '[';
    for (auto &element : list) {
      out << separator << lineBreak;
      write(element);
    }
    out << (list.empty() ? "" : lineBreak) << ']';
  }

  void write(int64_t &number) { out << number; }
  void write(bool &truth) { out << (truth ? "true" : "false"); }
  void write(std::string &text) { writeText(text); }
  void write(Scalar &scalar) { scalar.number ? write(*scalar.number) : write(scalar.text); }
  void write(Interval &interval) { writeList(interval); }
  void write(Attributes &attributes) {
    writeObject([&](ObjectWriter &inner) {
      for (Attribute &entry : attributes.entries)
        entry.isList ? inner(entry.name, entry.values) : inner(entry.name, entry.values.front());
    });
  }
  template <class T>
  void write(std::vector<T> &list) {
    writeList(list);
  }
  template <class T>
  void write(std::optional<T> &value) {
    if (value)
      write(*value);
    else
      out << "null";
  }

  llvm::raw_ostream &out;
  llvm::ListSeparator comma;
};

template <class File>
std::string written(File &file) {
  std::string json;
  llvm::raw_string_ostream out(json);
  out.SetBuffered();
  ObjectWriter(out).write(file);
  (out << '\n').flush();
  return json;
}

} // namespace

std::string toJson(GraphFile file) { return written(file); }
std::string toJson(ProgramFile file) { return written(file); }

} // namespace ptoc::dump
