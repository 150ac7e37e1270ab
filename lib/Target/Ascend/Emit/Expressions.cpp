#include "Target/Ascend/Emit/Expressions.h"

#include "Support/FloatText.h"

#include "Target/Ascend/Emit/CppText.h"

namespace ptoc::isa {
namespace {

using Level = Expressions::Level;

constexpr size_t MaxFoldedLength = 60;

struct Spelling {
  std::string_view text;
  Level level = Level::Primary; ///< That of a function; the others are operators.
};

Spelling spellingOf(ScalarOp op) {
  using enum ScalarOp;
  switch (op) {
  case Add:
  case FloatAdd: return {"+", Level::Sum};
  case Sub:
  case FloatSub: return {"-", Level::Sum};
  case Mul:
  case FloatMul: return {"*", Level::Product};
  case FloatDiv: return {"/", Level::Product};
  case Less:
  case FloatLess: return {"<", Level::Loose};
  case Equal:
  case FloatEqual: return {"==", Level::Loose};
  case And: return {"&", Level::Loose};
  case Or: return {"|", Level::Loose};
  case Xor: return {"^", Level::Loose};
  case FloorDiv: return {"floorDiv"};
  case Mod: return {"floorMod"};
  case Min: return {"minInt"};
  case Max: return {"maxInt"};
  case ShiftLeft: return {"shiftLeft"};
  case ShiftRight: return {"shiftRight"};
  case BitWidth: return {"bitWidth"};
  case ToFloat: return {"static_cast<float>"};
  case FloatMin: return {"minFloat"};
  case FloatMax: return {"maxFloat"};
  case FloatSqrt: return {"sqrtFloat"};
  case FloatFloor: return {"floorFloat"};
  }
  compilerBug("a scalar operation has no spelling in C++");
}

std::string literalOf(const RegisterInfo &constant) {
  if (!constant.isFloat)
    return constant.initial == INT64_MIN ? "INT64_MIN" : std::to_string(constant.initial);
  const float value = wordToFloat(constant.initial);
  if (!std::isfinite(value))
    return std::isnan(value) ? "__builtin_nanf(\"\")" : value < 0 ? "-__builtin_inff()" : "__builtin_inff()";
  return floatText(value) + "f";
}

} // namespace

Expressions::Expressions(const Block &block)
    : block(block), uses(block.registers.size()), countedTiles(block.tiles.size()) {
  for (const RegisterInfo &reg : block.registers) {
    const std::string variable = identifierOf(reg.name, "s") + "_" + std::to_string(expressions.size());
    expressions.push_back({reg.isConstant ? literalOf(reg) : variable});
  }
  expressions[block.begin] = {"begin"};
  expressions[block.end] = {"end"};
  countUses(block.body);
}

void Expressions::countUses(const Instr &instr) {
  for (TileId id : instr.tiles) {
    if (countedTiles[id])
      continue;
    countedTiles[id] = true;
    for (Reg reg : {block.tiles[id].validRows, block.tiles[id].validCols, block.tiles[id].address})
      ++uses[reg];
  }
  for (Reg reg : instr.scalars)
    ++uses[reg];
  if (instr.op == Opcode::LoadScalar)
    ++uses[instr.gm.offset];
  if (!formOf(instr.op).readsGm && !formOf(instr.op).writesGm)
    return;
  const Tile &tile = block.tiles[instr.tiles[0]];
  ++uses[tile.linesAreColumns() ? tile.validRows : tile.validCols];
  ++uses[instr.gm.offset];
  for (GmAxis axis : instr.gm.axes) {
    ++uses[axis.extent];
    ++uses[axis.stride];
  }
}

/// Backwards, so that a dead instruction's operands can be dead too.
void Expressions::countUses(const Body &body) {
  for (auto statement = body.rbegin(); statement != body.rend(); ++statement) {
    if (const auto *instr = std::get_if<Instr>(&*statement)) {
      countUses(*instr);
    } else if (const auto *scalar = std::get_if<ScalarInstr>(&*statement)) {
      uses[scalar->a] += uses[scalar->result] > 0;
      uses[scalar->b] += uses[scalar->result] > 0 && !isUnary(scalar->op);
    } else if (const auto *loop = std::get_if<Loop>(&*statement)) {
      countUses(loop->body);
      for (Reg reg : {loop->begin, loop->end, loop->step})
        ++uses[reg];
    } else if (const auto *branch = std::get_if<Branch>(&*statement)) {
      countUses(branch->then);
      countUses(branch->otherwise);
      ++uses[branch->condition];
    } else {
      const auto &check = std::get<Check>(*statement);
      ++uses[check.condition];
      for (Reg reg : check.arguments)
        ++uses[reg];
    }
  }
}

Expressions::Expression Expressions::compose(const ScalarInstr &instr) const {
  const auto [text, level] = spellingOf(instr.op);
  if (isUnary(instr.op))
    return {callOf(text, {of(instr.a)})};
  if (level == Level::Primary)
    return {callOf(text, {of(instr.a), of(instr.b)})};
  // Literals and comparisons are only `int` in C++.
  const auto isNarrow = [&](Reg reg) {
    return block.constantIn(reg) || expressions[reg].level == Level::Loose;
  };
  const bool mayOverflow =
      level != Level::Loose && !takesFloats(instr.op) && isNarrow(instr.a) && isNarrow(instr.b);
  // Few readers know that `a - b & 1` subtracts first.
  if (instr.op == ScalarOp::And || instr.op == ScalarOp::Or || instr.op == ScalarOp::Xor)
    return {of(instr.a, Level::Primary) + " " + std::string(text) + " " + of(instr.b, Level::Primary), level};
  const std::string left = mayOverflow ? callOf("int64_t", {of(instr.a)})
                                       : of(instr.a, level == Level::Loose ? Level::Sum : level);
  const auto tighter = static_cast<Level>(static_cast<int>(level) + 1);
  return {left + " " + std::string(text) + " " + of(instr.b, tighter), level};
}

std::string Expressions::define(const ScalarInstr &instr) {
  if (uses[instr.result] == 0)
    return {};
  Expression value = compose(instr);
  if (uses[instr.result] > 1 || value.text.size() > MaxFoldedLength)
    return "const " + declarator(instr.result) + " = " + value.text + ";";
  expressions[instr.result] = std::move(value);
  return {};
}

std::string Expressions::declarator(Reg reg) const {
  return (block.registers[reg].isFloat ? "float " : "int64_t ") + expressions[reg].text;
}

std::string Expressions::of(Reg reg, Level context) const {
  const Expression &expression = expressions[reg];
  return expression.level < context ? "(" + expression.text + ")" : expression.text;
}

} // namespace ptoc::isa
