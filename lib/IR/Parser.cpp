#include "IR/ScalarParser.h"
#include "IR/Text.h"
#include "IR/TypeRules.h"
#include "IR/Verifier.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace ptoc {
namespace {

constexpr int DeepestNesting = 512;

/// The enumerator up to `last` that is spelt `word`.
template <class Enum>
std::optional<Enum> parseEnum(llvm::StringRef word, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i)
    if (!word.empty() && llvm::StringRef(nameOf(static_cast<Enum>(i))) == word)
      return static_cast<Enum>(i);
  return std::nullopt;
}

class Parser {
public:
  Parser(Program &program, llvm::StringRef file, llvm::StringRef text)
      : program(program), scanner(program.save(file), program.save(text)), scalars(scanner, variables) {}

  void parse() {
    parseHeader();
    for (scanner.skipBlankLines(); !scanner.atEnd(); scanner.skipBlankLines()) {
      if (scanner.acceptWord("loc"))
        parseLocationRow();
      else if (scanner.acceptWord("kernel"))
        program.kernels.push_back(parseFunction(false));
      else if (scanner.acceptWord("block"))
        program.addBlock(parseFunction(true));
      else if (scanner.acceptWord("task"))
        parseMixedTask();
      else
        scanner.fail("expected 'kernel', 'block', 'task' or 'loc'");
      scanner.expect('\n');
    }
    // Until now everything is located in the graph text, which is where its own faults are.
    verify(program);
    for (const auto &[slot, number] : references)
      *slot = rowAt(number, **slot);
  }

private:
  template <class Enum>
  Enum expectEnum(Enum last, const std::string &what) {
    const std::optional<Enum> value = parseEnum(scanner.peekWord(), last);
    if (!value)
      scanner.fail("expected " + what);
    scanner.word(what);
    return *value;
  }

  bool acceptKey(llvm::StringRef key) {
    if (!scanner.acceptWord(key))
      return false;
    scanner.expect('=');
    return true;
  }

  void parseHeader() {
    scanner.skipBlankLines();
    if (!scanner.acceptWord("graph") || !acceptKey("stage"))
      scanner.fail("expected 'graph stage='");
    program.stage = expectEnum(Stage::Execute, "tensor, tile, block or execute");
    if (acceptKey("target"))
      program.target = scanner.string();
    if (acceptKey("after"))
      program.lastPass = scanner.string();
    scanner.expect('\n');
  }

  const Location *rowAt(int64_t number, const Location &user) const {
    const auto row = rows.find(number);
    if (row == rows.end())
      Scanner::failAt(user, "there is no 'loc @" + std::to_string(number) + "'");
    return row->second;
  }

  void parseLocationRow() {
    const Location start = scanner.here();
    scanner.expect('@');
    const int64_t number = scalars.integer();
    Location row{.file = program.save(scanner.string())};
    row.line = scalars.integer();
    row.column = scalars.integer();
    row.lineText = program.save(scanner.string());
    if (scanner.acceptWord("in")) {
      row.helper = program.save(scanner.string());
      scanner.expect('@');
      row.caller = rowAt(scalars.integer(), start);
    }
    rows[number] = program.save(row);
  }

  std::optional<int64_t> parseReference() {
    return scanner.accept('@') ? std::optional(scalars.integer()) : std::nullopt;
  }

  void refer(const Location *&slot, std::optional<int64_t> number) {
    if (number)
      references.emplace_back(&slot, *number);
  }

  Syms parseSizes() {
    Syms sizes = scalars.list();
    if (llvm::any_of(sizes, [](Sym size) { return size.isFloat(); }))
      scanner.fail("sizes are integers");
    return sizes;
  }

  Type parseType() {
    Type type;
    if (parseEnum(scanner.peekWord(), Memory::L0C))
      type.memory = expectEnum(Memory::L0C, "a memory");
    type.dtype = expectEnum(std::end(AllDTypes)[-1], "an element type");
    type.shape = parseSizes();
    type.valid = scanner.acceptWord("valid") ? parseSizes() : type.shape;
    return type;
  }

  template <class Entity>
  llvm::StringRef parseNewName(char sigil, const llvm::StringMap<Entity> &defined) {
    scanner.expect(sigil);
    if (defined.contains(scanner.peekWord()))
      scanner.fail("'" + (sigil + scanner.peekWord().str()) + "' is already defined");
    return scanner.word("a name");
  }

  void parseParameter() {
    const Location *location = program.save(scanner.here());
    const auto kind = expectEnum(Parameter::Kind::Float, "in, out, inout, size, int or float");
    if (kind <= Parameter::Kind::InOut) {
      const llvm::StringRef name = parseNewName('%', values);
      scanner.expect(':');
      values[name] = function->addBuffer(kind, name.str(), parseType(), location);
      if (scanner.acceptWord("holds"))
        function->parameters.back().declared = parseType();
      return;
    }
    const llvm::StringRef name = parseNewName('$', variables);
    Facts facts;
    if (scanner.acceptWord("range")) {
      const std::vector<int64_t> ends = scalars.integers();
      if (ends.size() != 2 || ends[0] > ends[1])
        scanner.fail("a range is [lowest, highest]");
      facts.range = {ends[0], ends[1]};
    }
    if (acceptKey("divisor"))
      facts.divisor = scalars.integer();
    variables[name] = function->addScalar(kind, name.str(), location, facts);
  }

  std::unique_ptr<Function> parseFunction(bool isBlock) {
    const Location *location = program.save(scanner.here());
    scanner.expect('@');
    std::unique_ptr<Function> parsed = program.newFunction(scanner.word("a name").str());
    function = parsed.get();
    function->location = location;
    values.clear();
    variables.clear();
    std::vector<std::optional<int64_t>> parameterRows;
    for (scanner.expect('('); !scanner.accept(')'); parameterRows.push_back(parseReference())) {
      if (!parameterRows.empty())
        scanner.expect(',');
      scanner.skipBlankLines();
      parseParameter();
    }
    for (auto [parameter, row] : llvm::zip(function->parameters, parameterRows))
      refer(parameter.location, row);
    if (isBlock && acceptKey("core"))
      function->core = attr::core.parse(scanner.string());
    refer(function->location, parseReference());
    parseRegion(function->body, 0);
    return parsed;
  }

  void parseMixedTask() {
    scanner.expect('@');
    Task task{scanner.word("a name").str()};
    scanner.expect('{');
    for (const char *side : {"cube", "vector"}) {
      scanner.skipBlankLines();
      if (!scanner.acceptWord("block"))
        scanner.fail("expected the 'block' of the task's " + std::string(side) + " side");
      task.blocks.push_back(program.blocks.emplace_back(parseFunction(true)).get());
    }
    scanner.skipBlankLines();
    scanner.expect('}');
    program.tasks.push_back(std::move(task));
  }

  void parseRegion(Region &region, int depth) {
    if (depth > DeepestNesting)
      scanner.fail("regions are nested too deeply");
    const size_t outerValues = valueNames.size(), outerVariables = variableNames.size();
    scanner.expect('{');
    for (scanner.skipBlankLines(); !scanner.accept('}'); scanner.skipBlankLines()) {
      region.push_back(parseOp(depth));
      if (scanner.peek() != '}')
        scanner.expect('\n');
    }
    while (valueNames.size() > outerValues)
      values.erase(valueNames.pop_back_val());
    while (variableNames.size() > outerVariables)
      variables.erase(variableNames.pop_back_val());
  }

  void parseOperands(Op &op) {
    if (scanner.peek() != '%')
      return;
    do {
      scanner.expect('%');
      if (!values.contains(scanner.peekWord()))
        scanner.fail("'%" + scanner.peekWord().str() + "' is not defined here");
      op.operands.push_back(values[scanner.word("a value")]);
    } while (scanner.accept(','));
  }

  void parseAttributes(Op &op) {
    while (!scanner.peekWord().empty() && scanner.peekAfterWord() == '=') {
      const llvm::StringRef name = scanner.word("an attribute");
      scanner.expect('=');
      if (scanner.peek() == '"')
        op.set({name, Attr::Kind::Text, {}, scanner.string()});
      else if (scanner.peek() == '[')
        op.set({name, Attr::Kind::List, scalars.list()});
      else
        op.set({name, Attr::Kind::Scalar, scalars.scalar()});
    }
  }

  void parseHint(Op &op) {
    const std::vector<int64_t> sizes = scalars.integers();
    if (llvm::any_of(sizes, [](int64_t size) { return size < 1; }))
      reject(op, "has a hint that is not positive");
    if (op.kind != OpKind::Matmul)
      op.hint = program.saveHint(sizes);
    else if (sizes.size() == CubeHint().listed().size())
      op.cubeHint = program.save(CubeHint{{sizes[0], sizes[1]}, {sizes[2], sizes[3]}, {sizes[4], sizes[5]}});
    else
      reject(op, "needs a hint of six sizes: for L0 and L1, on each of m, k and n");
  }

  void parseRegions(Op &op, int depth) {
    if (!op.regions.empty())
      parseRegion(op.body(), depth + 1);
    if (op.regions.size() > 1 && scanner.acceptWord(wordBeforeSecondRegion(op.kind)))
      parseRegion(op.regions[1], depth + 1);
  }

  Op *parseOp(int depth) {
    const Location *location = program.save(scanner.here());
    llvm::StringRef resultName, variableName;
    if (scanner.peek() == '%') {
      resultName = parseNewName('%', values);
      scanner.expect('=');
    }
    const std::optional<OpKind> kind = parseOpKind(scanner.peekWord());
    if (!kind)
      scanner.fail(scanner.atEnd() ? "expected '}'" : "'" + scanner.peekWord().str() + "' is no operation");
    scanner.word("an operation");
    Op &op = *function->newOp(*kind);
    op.location = location;
    if (scanner.peek() == '$')
      variableName = parseNewName('$', variables);
    parseOperands(op);
    parseAttributes(op);
    if (!resultName.empty()) {
      scanner.expect(':');
      values[resultName] = op.result = function->newValue(parseType(), &op);
      valueNames.push_back(resultName);
    }
    if (scanner.acceptWord("hint"))
      parseHint(op);
    if (scanner.acceptWord("label"))
      op.label = program.save(scanner.string());
    refer(op.location, parseReference());

    if (!variableName.empty())
      op.variable = Sym(); // Its facts can be read only from a well-formed operation.
    verifyStructure(op);
    if (op.variable)
      op.variable = variables[variableName] = function->newVariable(variableName, factsBoundBy(op));
    parseRegions(op, depth);
    if (op.variable && op.regions.empty())
      variableNames.push_back(variableName);
    else
      variables.erase(variableName);
    return &op;
  }

  Program &program;
  Scanner scanner;
  llvm::StringMap<Sym> variables;
  llvm::StringMap<Value *> values;
  llvm::SmallVector<llvm::StringRef> valueNames, variableNames; ///< Of the open regions.
  ScalarParser scalars;
  Function *function = nullptr;
  std::map<int64_t, const Location *> rows;
  std::vector<std::pair<const Location **, int64_t>> references;
};

} // namespace

bool isGraphText(llvm::StringRef text) {
  Scanner scanner("", text);
  scanner.skipBlankLines();
  return scanner.acceptWord("graph");
}

std::unique_ptr<Program> parseGraph(llvm::StringRef file, llvm::StringRef text) {
  auto program = std::make_unique<Program>();
  Parser(*program, file, text).parse();
  return program;
}

} // namespace ptoc
