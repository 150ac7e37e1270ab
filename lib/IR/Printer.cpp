#include "IR/Text.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace ptoc {
namespace {

std::string quoted(llvm::StringRef text) {
  std::string result = "\"";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7F)
      result += "\\" + llvm::utohexstr(byte, false, 2);
    else
      result += static_cast<char>(byte);
  }
  return result + "\"";
}

/// Numbers locations by their contents, in order of first use.
class LocationTable {
public:
  size_t numberOf(const Location *location) {
    if (const size_t known = byAddress.lookup(location))
      return known;
    const SourcePoint point = pointOf(location);
    std::string row = quoted(point.file) + " " + std::to_string(point.line) + " " +
                      std::to_string(point.column) + " " + quoted(point.lineText);
    if (location->caller)
      row += " in " + quoted(location->helper) + " @" + std::to_string(numberOf(location->caller));
    const auto [entry, isNew] = byRow.try_emplace(row, byRow.size() + 1);
    if (isNew)
      text += "loc @" + std::to_string(entry->second) + " " + row + "\n";
    return byAddress[location] = entry->second;
  }

  std::string text;

private:
  llvm::DenseMap<const Location *, size_t> byAddress;
  std::map<std::string, size_t> byRow;
};

class FunctionPrinter {
public:
  /// Without `locations`, labels and hints are left out too.
  FunctionPrinter(std::string &out, LocationTable *locations) : out(out), locations(locations) {}

  void print(const Function &function) {
    out += (function.core ? "block @" : "kernel @") + function.name + "(";
    llvm::ListSeparator comma;
    for (const Parameter &parameter : function.parameters) {
      out += llvm::StringRef(comma);
      printParameter(parameter);
    }
    out += ")";
    if (function.core)
      out += " core=" + quoted(nameOf(*function.core));
    printLocation(function.location);
    printRegion(function.body, 0);
    out += "\n";
  }

private:
  void printParameter(const Parameter &parameter) {
    out += nameOf(parameter.kind).str() + " ";
    if (parameter.buffer) {
      out += (names[parameter.buffer] = "%" + parameter.name) + ": " + parameter.buffer->type.str();
      if (parameter.declared)
        out += " holds " + parameter.declared->str();
    } else {
      out += parameter.scalar.str();
      const Range range = parameter.scalar.range();
      if (parameter.kind != Parameter::Kind::Half &&
          range != Range{parameter.kind == Parameter::Kind::Size ? 0 : INT64_MIN, INT64_MAX})
        out += " range" + str({range.low, range.high});
      if (parameter.scalar.divisor() > 1)
        out += " divisor=" + std::to_string(parameter.scalar.divisor());
    }
    printLocation(parameter.location);
  }

  void printLocation(const Location *location) {
    if (locations && location)
      out += " @" + std::to_string(locations->numberOf(location));
  }

  void printRegion(const Region &region, int depth) {
    out += " {\n";
    for (const Op *op : region) {
      out.append(2 * depth + 2, ' ');
      printOp(*op, depth + 1);
    }
    out.append(2 * depth, ' ') += "}";
  }

  void printAttr(const Attr &attr) {
    out += " " + attr.name.str() + "=";
    out += attr.kind == Attr::Kind::Text   ? quoted(attr.text)
           : attr.kind == Attr::Kind::List ? str(attr.scalars)
                                           : attr.scalars[0].str();
  }

  void printOp(const Op &op, int depth) {
    if (op.result)
      out += (names[op.result] = "%" + std::to_string(nextNumber++)) + " = ";
    out += op.info().spelling;
    if (op.variable)
      out += " " + op.variable->str();
    for (size_t i = 0; i < op.operands.size(); ++i) {
      const auto name = names.find(op.operands[i]);
      out += (i ? ", " : " ") + (name == names.end() ? "%undefined" : name->second);
    }
    for (const Attr &attr : op.attrs)
      printAttr(attr);
    if (op.result)
      out += " : " + op.result->type.str();
    if (const std::vector<int64_t> hint = hintOf(op); locations && !hint.empty())
      out += " hint" + str(Syms(hint.begin(), hint.end()));
    if (locations && !op.label.empty())
      out += " label " + quoted(op.label);
    printLocation(op.location);
    if (!op.regions.empty())
      printRegion(op.body(), depth);
    if (op.regions.size() > 1 && !op.regions[1].empty()) {
      out += " " + wordBeforeSecondRegion(op.kind).str();
      printRegion(op.regions[1], depth);
    }
    out += "\n";
  }

  std::string &out;
  LocationTable *locations;
  llvm::DenseMap<const Value *, std::string> names;
  unsigned nextNumber = 0;
};

} // namespace

std::vector<int64_t> hintOf(const Op &op) {
  if (op.kind != OpKind::Matmul)
    return op.hint.vec();
  return op.cubeHint ? op.cubeHint->listed() : std::vector<int64_t>();
}

std::string print(const Program &program) {
  std::string out = "graph stage=" + nameOf(program.stage).str();
  if (!program.target.empty())
    out += " target=" + quoted(program.target);
  if (!program.lastPass.empty())
    out += " after=" + quoted(program.lastPass);
  out += "\n";
  LocationTable locations;
  for (const Task &task : program.tasks) {
    out += task.isMixed() ? "\ntask @" + task.name + " {\n" : "\n";
    for (const Function *block : task.blocks)
      FunctionPrinter(out, &locations).print(*block);
    out += task.isMixed() ? "}\n" : "";
  }
  for (const auto &kernel : program.kernels)
    FunctionPrinter(out += "\n", &locations).print(*kernel);
  return locations.text.empty() ? out : out + "\n" + locations.text;
}

std::string printBare(const Function &function) {
  std::string out;
  FunctionPrinter(out, nullptr).print(function);
  return out;
}

} // namespace ptoc
