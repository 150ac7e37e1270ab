#include "Target/Ascend/Emit/EmitBlock.h"

#include "Target/Ascend/Emit/CppText.h"
#include "Target/Ascend/Emit/TileVariables.h"
#include "Target/Ascend/Isa/HeaderFaults.h"
#include "Target/Ascend/Isa/Operation.h"

#include <algorithm>
#include <set>

namespace ptoc::isa {
namespace {

using std::to_string;
using Level = Expressions::Level;

std::string pipeName(Pipe pipe) { return "PIPE_" + std::string(nameOf(pipe)); }
std::string flagsName(Pipe from, Pipe to) {
  return std::string(nameOf(from)) + "_to_" + std::string(nameOf(to));
}

class BlockEmitter {
public:
  BlockEmitter(const Program &program, const Block &block, int *nextStep)
      : program(program), block(block), nextStep(nextStep), checks(checksOf(block)), expressions(block),
        tiles(program.target, block, expressions, [this](const std::string &content) { line(content); }),
        bufferTypes(block.buffers.size()) {
    std::set<std::string> taken;
    bufferNames.reserve(block.buffers.size());
    for (const std::string &buffer : block.buffers)
      bufferNames.push_back(uniqueName(identifierOf(buffer, "buffer") + "_gm", taken));
  }

  BlockText run(const std::string &function) {
    emit(block.body);
    std::vector<std::string> parameters, arguments;
    const auto add = [&](std::string parameter, const std::string &reader) {
      parameters.push_back(std::move(parameter));
      arguments.push_back(callOf("call." + reader, {to_string(arguments.size())}));
    };
    for (size_t i = 0; i < bufferNames.size(); ++i) {
      const std::string type = cppTypeOf(bufferTypes[i].value_or(DType::U8));
      add("__gm__ " + type + " *" + bufferNames[i], "buffer<" + type + ">");
    }
    for (Reg reg : block.scalars)
      add(expressions.declarator(reg), block.registers[reg].isFloat ? "real" : "integer");
    parameters.insert(parameters.end(), {"int64_t begin", "int64_t end"});
    arguments.insert(arguments.end(), {"begin", "end"});
    if (!checks.empty()) {
      parameters.emplace_back("Report &report");
      arguments.emplace_back("report");
    }
    std::string definition = "AICORE inline void " + callOf(function, parameters) + " {\n";
    if (nextStep)
      definition += "  const ptoc_emu::Steps steps;\n";
    for (auto [from, to] : flagPairs)
      definition += "  Flags<" + pipeName(from) + ", " + pipeName(to) + "> " + flagsName(from, to) + ";\n";
    return {definition + text + "}\n", callOf(function, arguments)};
  }

private:
  void line(const std::string &content) { text.append(2 * depth, ' ').append(content) += '\n'; }

  void inScope(const std::function<void()> &emitInside) {
    const size_t outer = tiles.openScope();
    ++depth;
    emitInside();
    --depth;
    tiles.closeScope(outer);
  }

  void emit(const Body &body) {
    inScope([&] {
      for (const Statement &statement : body)
        std::visit([this](const auto &action) { emit(action); }, statement);
    });
  }

  void emit(const ScalarInstr &instr) {
    if (const std::string statement = expressions.define(instr); !statement.empty())
      line(statement);
  }

  void emit(const Loop &loop) {
    const std::string index = expressions.of(loop.index);
    const std::string advance =
        block.constantIn(loop.step) == 1 ? "++" + index : index + " += " + expressions.of(loop.step);
    line("for (int64_t " + index + " = " + expressions.of(loop.begin) + "; " + index + " < " +
         expressions.of(loop.end, Level::Sum) + "; " + advance + ") {");
    emit(loop.body);
    line("}");
  }

  void emit(const Branch &branch) {
    line("if (" + expressions.of(branch.condition) + ") {");
    emit(branch.then);
    if (!branch.otherwise.empty()) {
      line("} else {");
      emit(branch.otherwise);
    }
    line("}");
  }

  void emit(const Check &check) {
    showSource(check.where);
    line("if (!" + expressions.of(check.condition, Level::Primary) + ")");
    std::vector<std::string> arguments = {to_string(std::ranges::find(checks, &check) - checks.begin())};
    for (Reg reg : check.arguments)
      arguments.push_back(expressions.of(reg));
    line((nextStep ? "  return steps.leave(), " : "  return ") + callOf("report.fail", arguments) + "; " +
         commentOf(std::string(nameOf(check.code)) + ": " + check.message));
  }

  void emit(const Instr &instr) {
    showOrigin(instr.origin);
    if (nextStep)
      markStep(instr);
    if (instr.op == Opcode::LoadScalar)
      return loadScalar(instr);
    const std::optional<int64_t> stripRows = stripRowsFor(block, instr);
    if (!stripRows)
      return issue(instr, [&](int operand) { return tiles.declareOperand(instr, operand); });
    const std::string first = tiles.temporary("row");
    line("for (int64_t " + first + " = 0; " + first + " < " +
         expressions.of(tileOf(instr, 0).validRows, Level::Sum) + "; " + first +
         " += " + to_string(*stripRows) + ") {");
    inScope([&] {
      issue(instr, [&](int operand) { return tiles.declareStrip(instr, operand, first, *stripRows); });
    });
    line("}");
  }

  void loadScalar(const Instr &instr) {
    std::string element = pointerTo(instr.gm) + "[" + expressions.of(instr.gm.offset) + "]";
    if (instr.gm.type == DType::BF16)
      element = callOf("fromBf16", {element});
    else if (instr.gm.type == DType::Bool)
      element += " != 0";
    line("const " + expressions.declarator(instr.result) + " = " + element + ";");
  }

  void issue(const Instr &instr, const std::function<std::string(int)> &declareOperand) {
    std::vector<std::string> arguments;
    arguments.reserve(instr.tiles.size());
    const FormInfo &form = formOf(instr.op);
    for (int i = 0; i < form.tileCount; ++i)
      arguments.push_back(declareOperand(i));
    for (int i = 0; i < form.scalarCount; ++i)
      arguments.push_back(i == form.valueScalar ? elementOf(instr, instr.scalars[i])
                                                : expressions.of(instr.scalars[i]));
    if (form.readsGm || form.writesGm)
      arguments.insert(form.readsGm ? arguments.end() : arguments.begin(), declareWindow(instr));
    line(statementOf(instr, std::move(arguments)) + ";");
  }

  void markStep(const Instr &instr) {
    std::vector<std::string> arguments = {to_string((*nextStep)++),
                                          instr.usesBuffer() ? bufferNames[instr.gm.buffer] : "nullptr"};
    for (TileId id : instr.tiles)
      arguments.push_back(expressions.of(block.tiles[id].address));
    line(callOf("ptoc_emu::step", arguments) + ";");
  }

  /// `arguments` are the tiles, then the scalars.
  std::string statementOf(const Instr &instr, std::vector<std::string> arguments) {
    std::string function(infoOf(instr.op).spelling);
    switch (infoOf(instr.op).form) {
    case Form::Matmul:
    case Form::MatmulAcc:
      if (isScaledProduct(instr.op))
        arguments = {arguments[0], arguments[1], tiles.declareScalesOf(tileOf(instr, 1), arguments[1]),
                     arguments[2], tiles.declareScalesOf(tileOf(instr, 2), arguments[2])};
      if (infoOf(instr.op).form == Form::MatmulAcc)
        arguments.insert(arguments.begin(), std::string(arguments[0]));
      break;
    case Form::ExtractLeftScales:
    case Form::ExtractRightScales:
      arguments[0] = tiles.declareScalesOf(tileOf(instr, 0), arguments[0]);
      [[fallthrough]];
    case Form::ExtractLeft:
    case Form::ExtractRight:
      // The headers count single scales and single floats, not pairs.
      if (const int along = tileOf(instr, 0).memory == Memory::L0A;
          tileOf(instr, 1).type == DType::I16 || tileOf(instr, 1).type == PackedFloats)
        arguments[2 + along] = doubled(instr.scalars[along]);
      break;
    case Form::ScalarFirst: std::swap(arguments[1], arguments[2]); break;
    case Form::Convert:
      arguments.push_back(enumerator("RoundMode::CAST_", RoundModeNames, instr.round));
      arguments.emplace_back(saturates(instr) ? "SaturationMode::ON" : "SaturationMode::OFF");
      break;
    case Form::Compare:
    case Form::CompareS: arguments.push_back(enumerator("CmpMode::", CompareModeNames, instr.compare)); break;
    case Form::Iota:
      function += "<decltype(" + arguments[0] + "), " + cppTypeOf(tileOf(instr, 0).type) + ", 0>";
      break;
    case Form::HalfOfLanes:
      function += "<decltype(" + arguments[0] + "), decltype(" + arguments[1] +
                  "), MaskPattern::" + (instr.op == Opcode::OddLanes ? "P1010>" : "P0101>");
      break;
    case Form::MergePair: {
      const std::string merged = tiles.temporary("merged");
      line("MrgSortExecutedNumList " + merged + "{};");
      std::rotate(arguments.begin() + 1, arguments.end() - 1, arguments.end());
      function += "<";
      for (const std::string &tile : arguments)
        function += "decltype(" + tile + "), ";
      function += "false>";
      arguments.insert(arguments.begin() + 1, merged);
      break;
    }
    case Form::GetValue: {
      const std::string element = callOf(arguments[0] + "." + function, {arguments[1]});
      return "const " + expressions.declarator(instr.result) + " = " +
             (tileOf(instr, 0).type == DType::BF16 ? callOf("fromBf16", {element}) : element);
    }
    case Form::SetValue: return callOf(arguments[0] + "." + function, {arguments[1], arguments[2]});
    case Form::Flag: return flagStatementOf(instr, arguments[0]);
    case Form::CrossCoreFlag:
      if (program.target == TargetKind::A5)
        return callOf(instr.op == Opcode::SignalGroup ? "signalGroup<" + pipeName(instr.from) + ">"
                                                      : "waitGroup",
                      arguments);
      if (instr.op == Opcode::SignalGroup)
        arguments = {pipeName(instr.from), callOf("groupMessage", arguments)};
      break;
    case Form::Barrier: return callOf(function, {pipeName(instr.from)});
    default: break;
    }
    return callOf(function, arguments);
  }

  std::string flagStatementOf(const Instr &instr, const std::string &id) {
    if (checks.empty())
      return callOf(infoOf(instr.op).spelling,
                    {pipeName(instr.from), pipeName(instr.to),
                     block.constantIn(instr.scalars[0]) ? "EVENT_ID" + id : callOf("event_t", {id})});
    flagPairs.emplace(instr.from, instr.to);
    return callOf(flagsName(instr.from, instr.to) + (instr.op == Opcode::SetFlag ? ".set" : ".wait"), {id});
  }

  std::string doubled(Reg reg) const { return "2 * " + expressions.of(reg, Level::Primary); }

  const Tile &tileOf(const Instr &instr, int operand) const { return block.tiles[instr.tiles[operand]]; }

  /// Between floats the device ignores the mode, but the vendor's CPU simulator would clamp infinities.
  bool saturates(const Instr &convert) const {
    return !isFloat(tileOf(convert, 0).type) && (convert.saturate || isFloat(tileOf(convert, 1).type));
  }

  std::string elementOf(const Instr &instr, Reg reg) const {
    const DType type = tileOf(instr, formOf(instr.op).main).type;
    if (type == DType::F32)
      return expressions.of(reg);
    const std::string element =
        callOf(type == DType::BF16 ? "toBf16" : cppTypeOf(type), {expressions.of(reg)});
    const std::optional<DType> standIn = standInTypeFor(program.target, instr.op, type);
    return standIn ? callOf("__builtin_bit_cast", {cppTypeOf(*standIn), element}) : element;
  }

  /// The start of the operand's buffer, as a pointer to the operand's type.
  std::string pointerTo(const GmOperand &gm) {
    if (!bufferTypes[gm.buffer])
      bufferTypes[gm.buffer] = gm.type;
    if (bufferTypes[gm.buffer] == gm.type)
      return bufferNames[gm.buffer];
    return callOf("reinterpret_cast<__gm__ " + cppTypeOf(gm.type) + " *>", {bufferNames[gm.buffer]});
  }

  std::string declareWindow(const Instr &instr) {
    const GmOperand &gm = instr.gm;
    const Tile &tile = tileOf(instr, 0);
    std::string first = pointerTo(gm);
    if (block.constantIn(gm.offset) != 0)
      first += " + " + expressions.of(gm.offset, Level::Product);

    const bool byColumns = tile.linesAreColumns(), byPanels = instr.op == Opcode::LoadPanels;
    std::vector<std::string> arguments = {
        first, expressions.of(byColumns || byPanels ? tile.validRows : tile.validCols)};
    const auto axes = std::span(gm.axes).last(byColumns ? 1 : gm.axes.size());
    for (size_t count = axes.size(); count > 1 && count < MaxGmAxes; ++count)
      arguments.insert(arguments.end(), {"1", "0"});
    for (GmAxis axis : axes)
      arguments.insert(arguments.end(), {expressions.of(axis.extent), expressions.of(axis.stride)});
    std::string function = byPanels ? "gmPanels" : byColumns ? "gmColumns" : "gmRows";
    if (infoOf(instr.op).form == Form::LoadScales) {
      function = std::string("gmScales<Layout::MX_") + (instr.op == Opcode::LoadLeftScales ? "A_" : "B_") +
                 (byColumns ? "DN>" : "ND>");
    } else if (tile.memory == Memory::L1 && tile.type == PackedFloats) {
      arguments = {callOf("reinterpret_cast<__gm__ " + cppTypeOf(DType::F4E2M1) + " *>", {first}),
                   doubled(byColumns ? tile.validRows : tile.validCols), arguments[2],
                   doubled(axes[0].stride)};
    }
    std::string name = tiles.temporary("window");
    line("auto " + name + " = " + callOf(function, arguments) + ";");
    return name;
  }

  void showOrigin(Origin origin) {
    if (origin.label != lastLabel && origin.label < program.labels.size() &&
        !program.labels[origin.label].empty()) {
      line(commentOf("[" + program.labels[origin.label] + "]"));
      lastLabel = origin.label;
    }
    if (origin.point < program.points.size())
      showSource(program.points[origin.point]);
  }

  void showSource(const SourcePoint &point) {
    if (point.line == 0 || (lastPoint && lastPoint->line == point.line && lastPoint->file == point.file))
      return;
    lastPoint = &point;
    const size_t indent = std::min(point.lineText.find_first_not_of(" \t"), point.lineText.size());
    const std::string file = point.file.substr(point.file.rfind('/') + 1);
    line(commentOf(file + ":" + to_string(point.line) + ": " + point.lineText.substr(indent)));
  }

  const Program &program;
  const Block &block;
  int *nextStep;
  const std::vector<const Check *> checks;
  Expressions expressions;
  TileVariables tiles;
  std::set<std::pair<Pipe, Pipe>> flagPairs; ///< Only if there are checks.
  std::vector<std::string> bufferNames;
  std::vector<std::optional<DType>> bufferTypes; ///< That of the first use.
  std::string text;
  size_t depth = 0;
  uint32_t lastLabel = NoIndex;
  const SourcePoint *lastPoint = nullptr;
};

} // namespace

BlockText emitBlock(const Program &program, const Block &block, const std::string &function, int *nextStep) {
  return BlockEmitter(program, block, nextStep).run(function);
}

} // namespace ptoc::isa
