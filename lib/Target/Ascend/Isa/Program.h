#pragma once

#include "Runtime/Module/ControlProgram.h"
#include "Target/Ascend/Isa/Instructions.h"

#include <variant>

/// Device programs: what the simulator runs and what is printed as C++.
///
/// Every number that may vary is a register, and a constant is a register with `isConstant`. Any other
/// register is set at one place (an argument, a loop index, a `ScalarInstr`, a `GetValue`, a `LoadScalar`),
/// and is visible from there to the end of that body. Nothing is carried round a loop in a register: keep it
/// in a UB tile. A register that holds an element is a float (an f32 word) exactly if the element's type is;
/// it is rounded to nearest even, or cut to its low bits, on its way into a narrower type.
namespace ptoc::isa {

using TileId = uint32_t;
inline constexpr uint32_t NoIndex = UINT32_MAX;

/// A way to see on-chip bytes. It owns nothing, and its registers are read wherever it is used. Tiles may
/// alias freely: a column vector as 1 x N, one row or some columns of a tile, another type or valid region.
struct Tile {
  Memory memory = Memory::UB;
  DType type = DType::F32;
  Layout layout = Layout::RowMajor;
  int64_t rows = 0, cols = 0; ///< The capacity, all of which lies inside the memory.
  Reg validRows = 0, validCols = 0;
  Reg address = 0;  ///< In bytes; a multiple of `alignmentOf(memory)`.
  std::string name; ///< A hint for the C++; need not be unique.

  int64_t bytes() const { return rows * cols * sizeOf(type); }
  bool linesAreColumns() const { return layout == Layout::ColMajor || layout == Layout::ZN; }
};

inline constexpr size_t MaxGmAxes = 4;

struct GmAxis {
  Reg extent, stride; ///< The stride is in elements, from 0 to 2^31 - 1.
};

/// Where in GM a tile's valid lines are. Each line is contiguous.
struct GmOperand {
  uint32_t buffer = 0;
  DType type = DType::F32; ///< The tile's, except in `StoreAcc`.
  Reg offset = 0;          ///< In elements.
  /// One to four, outermost first; the extents multiply to the number of valid lines. The last axis is one
  /// DMA: its extent is below 4096 for UB and, unless that is 1, its stride is at least a line's length and
  /// below 4 GiB. The others are loops around it, so a stride of 0 there broadcasts; each spans fewer than
  /// 2^32 elements.
  std::vector<GmAxis> axes;
};

struct Origin {
  uint32_t point = NoIndex; ///< Into `Program::points`.
  uint32_t label = NoIndex; ///< Into `Program::labels`.

  bool operator==(const Origin &) const = default;
};

/// `Form` says which fields an opcode uses.
struct Instr {
  Opcode op = Opcode::Barrier;
  std::vector<TileId> tiles;
  std::vector<Reg> scalars;
  GmOperand gm;
  Reg result = 0;
  RoundMode round = RoundMode::Rint;
  bool saturate = false;
  CompareMode compare = CompareMode::Eq;
  Pipe from = Pipe::All, to = Pipe::All;
  Origin origin;

  /// Whether `gm` names one, for a DMA or for the scalar unit.
  bool usesBuffer() const { return op == Opcode::LoadScalar || formOf(op).readsGm || formOf(op).writesGm; }
};

struct Statement;
using Body = std::vector<Statement>;

/// `for (index = begin; index < end; index += step)`; the step is positive.
struct Loop {
  Reg index = 0, begin = 0, end = 0, step = 0;
  Body body;
};

struct Branch {
  Reg condition = 0; ///< True if not 0.
  Body then, otherwise;
};

/// Ends the launch with a user's error, such as an index out of range. Its registers are this block's.
/// Only a task that is one vector block may have any.
using control::Check;

struct Statement : std::variant<Instr, ScalarInstr, Loop, Branch, Check> {
  using variant::variant;
};

/// A task runs `body` once, on one core, with unknown bytes on chip and no flag set. The body holds the loop
/// over the trips [begin, end), never an empty range. All pipes are drained when it ends.
struct Block {
  std::string name;
  CoreKind core = CoreKind::Vector;
  std::vector<std::string> buffers; ///< A name for each buffer argument.
  std::vector<Reg> scalars;         ///< The registers that take the scalar arguments.
  Reg begin = 0, end = 0;
  RegisterFile registers;
  std::vector<Tile> tiles;
  Body body;

  std::optional<int64_t> constantIn(Reg reg) const {
    return registers[reg].isConstant ? std::optional(registers[reg].initial) : std::nullopt;
  }
};

struct Program {
  TargetKind target = TargetKind::A2A3;
  std::vector<Block> blocks;
  std::vector<SourcePoint> points;
  std::vector<std::string> labels;
  std::vector<TaskInfo> tasks;

  const Block &blockOf(uint32_t task, int member = 0) const { return blocks[tasks[task].blockOf(member)]; }
  SourcePoint pointOf(Origin origin) const {
    return origin.point < points.size() ? points[origin.point] : SourcePoint{};
  }
};

/// Calls `visit` on every statement in program order, nested ones included.
template <typename Visitor>
void forEachStatement(const Body &body, Visitor &&visit) {
  for (const Statement &statement : body) {
    visit(statement);
    if (const auto *loop = std::get_if<Loop>(&statement)) {
      forEachStatement(loop->body, visit);
    } else if (const auto *branch = std::get_if<Branch>(&statement)) {
      forEachStatement(branch->then, visit);
      forEachStatement(branch->otherwise, visit);
    }
  }
}

/// In program order, which is how a core's report numbers them.
inline std::vector<const Check *> checksOf(const Block &block) {
  std::vector<const Check *> checks;
  forEachStatement(block.body, [&](const Statement &statement) {
    if (const auto *check = std::get_if<Check>(&statement))
      checks.push_back(check);
  });
  return checks;
}

inline constexpr int MaxNesting = 512; ///< Of loops and branches.

/// The type and the least capacity of the scratch operand of `op`, whose main operand (`FormInfo::main`) is
/// `main`. Its registers are left for the caller; where the form is silent, make all of it valid.
Tile scratchFor(Opcode op, const Tile &main);

/// Checks everything in the table that does not depend on run-time values; the simulator checks the rest.
/// Whether flags suffice is not its concern. Throws `IllegalBlock`, at the instruction's source line.
void verify(const Program &program);

DeviceCode encode(const Program &program);
/// The result is verified, and corrected if the image is outdated. Throws `BadModule`.
Program decode(const DeviceCode &code);
/// Whether the image is from a release whose C++ was wrong on the device's headers. Throws `BadModule`.
bool isOutdated(const DeviceCode &code);

} // namespace ptoc::isa
