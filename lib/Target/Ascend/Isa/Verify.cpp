#include "Target/Ascend/Isa/HeaderFaults.h"
#include "Target/Ascend/Isa/Operation.h"
#include "Target/Ascend/Isa/Tasks.h"

namespace ptoc::isa {
namespace {

using std::to_string;

constexpr int64_t MaxLoadRows = 4095, MaxAccCols = 4095;

std::string quoted(std::string_view name) { return "'" + std::string(name) + "'"; }

class BlockVerifier {
public:
  BlockVerifier(const Program &program, const Block &block)
      : program(program), block(block), machine(machineFor(program.target)),
        states(block.registers.size(), State::Unset) {
    for (const RegisterInfo &reg : block.registers)
      values.push_back(reg.initial);
  }

  void run() {
    require(block.core != CoreKind::Host, "it is for no Ascend core");
    for (Reg reg : block.scalars)
      define(reg, reg < values.size() && block.registers[reg].isFloat);
    define(block.begin, false);
    define(block.end, false);
    for (const Tile &tile : block.tiles)
      checkShape(tile);
    checkBody(block.body);
  }

private:
  enum class State : uint8_t { Unset, Visible, Ended };

  [[noreturn]] void fail(const std::string &what) const {
    const std::string where = current ? ", " + std::string(infoOf(current->op).spelling) : "";
    throw Error({ErrorCode::IllegalBlock, "in block " + quoted(block.name) + where + ": " + what,
                 current ? program.pointOf(current->origin) : SourcePoint{}});
  }
  void require(bool condition, const char *what) const {
    if (!condition)
      fail(what);
  }

  void define(Reg reg, bool isFloat) {
    if (reg >= values.size() || block.registers[reg].isConstant || states[reg] != State::Unset)
      fail("register " + to_string(reg) + " is unknown, constant or set twice");
    if (block.registers[reg].isFloat != isFloat)
      fail("register " + to_string(reg) + " should be " + (isFloat ? "a float" : "an integer"));
    states[reg] = State::Visible;
    visible.push_back(reg);
  }

  void use(Reg reg, bool isFloat = false) {
    if (reg >= values.size() || !(block.registers[reg].isConstant || states[reg] == State::Visible))
      fail("register " + to_string(reg) + " is read where it is not set");
    if (block.registers[reg].isFloat != isFloat)
      fail("register " + to_string(reg) + " should be " + (isFloat ? "a float" : "an integer"));
  }

  /// For a register that `findViolation` looks at.
  void useLimited(Reg reg) {
    use(reg);
    allConstant &= block.registers[reg].isConstant;
  }

  void checkBody(const Body &body, std::optional<Reg> index = std::nullopt) {
    require(++depth <= MaxNesting, "loops and branches nest too deeply");
    const size_t outer = visible.size();
    if (index)
      define(*index, false);
    for (const Statement &statement : body)
      std::visit([&](const auto &action) { check(action); }, statement);
    for (; visible.size() > outer; visible.pop_back())
      states[visible.back()] = State::Ended;
    --depth;
  }

  void check(const ScalarInstr &instr) {
    use(instr.a, takesFloats(instr.op));
    if (isUnary(instr.op))
      require(instr.b < values.size(), "an unused operand names no register");
    else
      use(instr.b, takesFloats(instr.op));
    define(instr.result, givesFloat(instr.op));
  }

  void check(const Loop &loop) {
    for (Reg reg : {loop.begin, loop.end, loop.step})
      use(reg);
    require(block.constantIn(loop.step).value_or(1) > 0, "a loop's step is not positive");
    checkBody(loop.body, loop.index);
  }

  void check(const Branch &branch) {
    use(branch.condition);
    checkBody(branch.then);
    checkBody(branch.otherwise);
  }

  void check(const Check &check) {
    use(check.condition);
    for (Reg reg : check.arguments)
      use(reg, reg < values.size() && block.registers[reg].isFloat);
  }

  void check(const Instr &instr) {
    current = &instr;
    allConstant = true;
    const InstrInfo &info = infoOf(instr.op);
    const FormInfo &form = infoOf(info.form);
    if (std::ssize(instr.tiles) != form.tileCount || std::ssize(instr.scalars) != form.scalarCount)
      fail("it takes " + to_string(form.tileCount) + " tiles and " + to_string(form.scalarCount) +
           " scalars");
    for (TileId id : instr.tiles)
      require(id < block.tiles.size(), "an operand names no tile");
    for (int i = 0; i < form.tileCount; ++i)
      checkOperand(form, i);
    for (int i = 0; i < form.scalarCount; ++i) {
      if (i == form.valueScalar)
        use(instr.scalars[i], isFloat(tileAt(form.main).type));
      else
        useLimited(instr.scalars[i]);
    }
    if (form.readsGm || form.writesGm)
      checkGm(instr.gm, tileAt(0));
    checkParticulars(instr);
    if (const std::string fault = findNarrowing(block, instr); !fault.empty())
      fail(fault);
    if (allConstant)
      if (const std::string fault = findViolation(machine, {block, instr, values.data()}); !fault.empty())
        fail(fault);
    current = nullptr;
  }

  const Tile &tileAt(int operand) const { return block.tiles[current->tiles[operand]]; }

  void checkShape(const Tile &tile) const {
    const auto reject = [&](const std::string &what) {
      fail("tile " + quoted(tile.name) + " of " + to_string(tile.rows) + " x " + to_string(tile.cols) + " " +
           std::string(nameOf(tile.type)) + " " + what);
    };
    const int64_t capacity = machine.bytesOf(tile.memory);
    const auto [rowStep, colStep] = granuleOf(tile);
    if (!hasMemory(block.core, tile.memory))
      reject("is in a memory that this core lacks");
    if (tile.memory != Memory::UB && isNarrowFloat(tile.type) && !machine.multipliesNarrowFloats)
      reject("has a type that this target's cube lacks");
    if (tile.memory != Memory::UB && tile.memory != Memory::L0C && tile.type == DType::I16 &&
        !machine.multipliesNarrowFloats)
      reject("holds scales, which this target's cube lacks");
    if (tile.type == DType::Bool)
      reject("must be stored as u8");
    if (std::min(tile.rows, tile.cols) < 1 || std::max(tile.rows, tile.cols) > capacity ||
        tile.bytes() > capacity)
      reject("is empty or does not fit in " + std::string(nameOf(tile.memory)));
    if (tile.rows % rowStep != 0 || tile.cols % colStep != 0)
      reject("is no multiple of " + to_string(rowStep) + " x " + to_string(colStep));
    if (tile.layout == Layout::ColMajor && tile.cols != 1)
      reject("is column-major, but no column vector");
  }

  void checkOperand(const FormInfo &form, int operand) {
    const OperandInfo &info = form.tiles[operand];
    const Tile &tile = tileAt(operand), &main = tileAt(form.main);
    const auto reject = [&](const std::string &what) {
      fail("operand " + to_string(operand + 1) + " " + what);
    };
    for (Reg reg : {tile.validRows, tile.validCols, tile.address})
      useLimited(reg);
    if (tile.memory != info.memory)
      reject("must be in " + std::string(nameOf(info.memory)));
    if (!(info.layouts & setOf(tile.layout)))
      reject("cannot be " + std::string(LayoutNames[static_cast<int>(tile.layout)]));
    if (!hasLegalType(info.typing, tile, main))
      reject("cannot be " + std::string(nameOf(tile.type)));
    const int64_t address = block.constantIn(tile.address).value_or(0);
    if (address < 0 || address > machine.bytesOf(tile.memory) - tile.bytes() ||
        address % alignmentOf(tile.memory) != 0)
      reject("at address " + to_string(address) + " is misaligned or outside " +
             std::string(nameOf(tile.memory)));
    if (info.role != Role::Scratch)
      return;
    const Tile least = scratchFor(current->op, main);
    if (tile.type != least.type || tile.rows < least.rows || tile.cols < least.cols)
      reject("must be scratch of at least " + to_string(least.rows) + " x " + to_string(least.cols) + " " +
             std::string(nameOf(least.type)));
  }

  bool hasLegalType(Typing typing, const Tile &tile, const Tile &main) const {
    switch (typing) {
    case Typing::Same: return tile.type == main.type && infoOf(current->op).accepts(tile.type);
    case Typing::Mask: return tile.type == DType::U8;
    case Typing::Index: return tile.type == DType::I32;
    case Typing::Partner:
      return tile.type == main.type || (isCoded(tile.type) && isCoded(main.type) && isNarrowFloat(tile.type));
    case Typing::Scalable: return isNarrowFloat(tile.type);
    case Typing::Other: break;
    }
    return tile.memory != Memory::L0C || tile.type == (main.type == DType::I8 ? DType::I32 : DType::F32);
  }

  void checkGm(const GmOperand &gm, const Tile &tile) {
    require(gm.buffer < block.buffers.size(), "the GM operand names no buffer");
    require(!gm.axes.empty() && gm.axes.size() <= (tile.memory == Memory::UB ? MaxGmAxes : 1),
            "the GM operand has too few or too many axes");
    const bool converts =
        tile.memory == Memory::L0C && isFloat(tile.type) && isFloat(gm.type) && !isCoded(gm.type);
    require(gm.type == tile.type || converts, "the GM operand's type is not the tile's");
    use(gm.offset);
    for (GmAxis axis : gm.axes) {
      useLimited(axis.extent);
      useLimited(axis.stride);
    }
  }

  void checkExtraction(const Tile &window, const Tile &source) const {
    const auto [rowStep, colStep] = extractionGranule(window, source);
    if (window.rows % rowStep || source.rows % rowStep || window.cols % colStep || source.cols % colStep)
      fail("both capacities must be multiples of " + to_string(rowStep) + " x " + to_string(colStep));
    require(source.type != PackedFloats || source.linesAreColumns() == (window.memory == Memory::L0B),
            "floats of 4 bits must have their lines along the depth");
    require(window.rows <= source.rows && window.cols <= source.cols, "the window is larger than its source");
  }

  void checkParticulars(const Instr &instr) {
    const auto isPipe = [&](Pipe pipe) { return pipe != Pipe::All && hasPipe(block.core, pipe); };
    switch (infoOf(instr.op).form) {
    case Form::LoadVec:
      return require(tileAt(0).linesAreColumns() || tileAt(0).rows <= MaxLoadRows,
                     "the tile has over 4095 rows");
    case Form::StoreAcc: return require(tileAt(0).cols <= MaxAccCols, "the tile has over 4095 columns");
    case Form::ExtractLeft:
    case Form::ExtractRight: return checkExtraction(tileAt(0), tileAt(1));
    case Form::Convert:
      if (!canConvert(tileAt(1).type, tileAt(0).type))
        fail("there is no conversion from " + std::string(nameOf(tileAt(1).type)) + " to " +
             std::string(nameOf(tileAt(0).type)));
      return;
    case Form::Compare:
    case Form::CompareS:
      return require(isFloat(tileAt(1).type) || instr.compare <= CompareMode::Ne,
                     "i32 has no ordered comparison");
    case Form::Move:
      return require(tileAt(0).rows == tileAt(1).rows && tileAt(0).cols == tileAt(1).cols,
                     "the capacities differ");
    case Form::SortRuns:
      require(tileAt(1).cols == tileAt(2).cols, "the keys and the indices differ in capacity");
      [[fallthrough]];
    case Form::HalfOfLanes:
    case Form::MergeRuns:
    case Form::MergePair:
    case Form::Iota:
      for (TileId id : instr.tiles)
        require(block.tiles[id].rows == 1, "the tile has more than one row");
      return;
    case Form::GetValue: return define(instr.result, isFloat(tileAt(0).type));
    case Form::LoadScalar:
      require(instr.gm.buffer < block.buffers.size() && instr.gm.axes.empty(),
              "it needs a buffer, and no axes");
      use(instr.gm.offset);
      return define(instr.result, isFloat(instr.gm.type));
    case Form::Flag:
      return require(isPipe(instr.from) && isPipe(instr.to) && instr.from != instr.to,
                     "a flag joins two different pipes of its core");
    case Form::CrossCoreFlag:
      return require(isPipe(instr.from) && (instr.from == Pipe::S) == (instr.op == Opcode::WaitGroup),
                     "only the scalar unit waits for another core, and only its core's other pipes signal");
    case Form::Barrier:
      return require(hasPipe(block.core, instr.from) && !machine.isInOrder(instr.from),
                     "that pipe has no barrier on this core");
    default: return;
    }
  }

  const Program &program;
  const Block &block;
  const Machine &machine;
  std::vector<State> states;
  std::vector<int64_t> values;
  std::vector<Reg> visible;
  const Instr *current = nullptr;
  bool allConstant = true;
  int depth = 0;
};

} // namespace

void verify(const Program &program) {
  for (const Block &block : program.blocks)
    BlockVerifier(program, block).run();
  verifyTasks(program);
}

} // namespace ptoc::isa
