#include "IR/Verifier.h"

#include "IR/OpViews.h"
#include "IR/Prints.h"
#include "IR/TypeRules.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Compares an operation's attributes with its row of the table.
class AttributeVerifier {
public:
  explicit AttributeVerifier(const Op &op) : op(op) {}

  void run() {
    switch (op.kind) {
#define NEEDS(key) expect(attr::key, true);
#define MAY(key) expect(attr::key, false);
#define OPERAND(name, position)
#define PTOC_OP(Kind, spelling, least, most, traits, rule, fields)                                           \
  case OpKind::Kind: fields break;
#include "IR/Ops.def"
    }
    for (const Attr &given : op.attrs)
      if (!op.has(trait::Open) && !llvm::is_contained(expected, given.name))
        reject(op, "has no attribute '" + given.name.str() + "'");
  }

private:
  template <class T>
  void expect(const AttrKey<T> &key, bool isNeeded) {
    expected.push_back(key.name);
    const Attr *given = op.find(key);
    if (!given && isNeeded)
      reject(op, "needs the attribute '" + key.name.str() + "'");
    if (!given ||
        (key.read(*given) && (key.takesFloats || llvm::none_of(given->scalars, std::mem_fn(&Sym::isFloat)))))
      return;
    if (std::is_enum_v<T> && given->kind == Attr::Kind::Text)
      reject(op, "has an unknown " + key.name.str() + " '" + given->text + "'");
    reject(op, "has the wrong kind of value for '" + key.name.str() + "'");
  }

  const Op &op;
  llvm::SmallVector<llvm::StringRef, 8> expected;
};

bool isWellFormed(const Type &type) {
  // Expanding an operation may add an axis or two to those that programs can have.
  return type.rank() >= 1 && type.rank() <= MaxRank + 2 && type.valid.size() == type.shape.size() &&
         llvm::none_of(llvm::concat<const Sym>(type.shape, type.valid),
                       [](Sym size) { return size.range().high < 0; });
}

/// Where an operation stands, which decides what it may be.
enum class Place : uint8_t { Control, Nest, Task, Footprints };

class FunctionVerifier {
public:
  FunctionVerifier(const Program &program, const Function &function)
      : program(program), function(function), visibleValues(function.valueCount()) {}

  void run() {
    for (const Parameter &parameter : function.parameters) {
      if (!parameter.buffer)
        visibleVariables.insert(parameter.scalar.identity());
      else if (isWellFormed(parameter.buffer->type))
        visibleValues[parameter.buffer->id] = parameter.buffer;
      else
        throw Error(
            diagnose(parameter.location, ErrorCode::InvalidGraph, "this parameter has an impossible type"));
    }
    verifyRegion(function.body, function.core ? Place::Task : Place::Control);
  }

private:
  void verifyRegion(const Region &region, Place place) {
    for (Op *op : region)
      verifyOp(*op, place);
    for (const Op *op : region) {
      if (op->result)
        visibleValues[op->result->id] = nullptr;
      if (op->variable)
        visibleVariables.erase(op->variable->identity());
    }
  }

  bool belongs(const Op &op, Place place) const {
    using enum OpKind;
    if (program.stage == Stage::Tensor)
      return op.has(trait::TensorStage);
    if (place == Place::Footprints || op.kind == Touch)
      return place == Place::Footprints && op.kind == Touch;
    const bool onlyControl = (op.has(trait::Sequenced) && op.has(trait::Lowered)) ||
                             llvm::is_contained({Nest, Grid, Call, Free}, op.kind);
    const bool alsoControl = llvm::is_contained({For, If, Let, Check, Alloc, LoadScalar}, op.kind);
    // Until `form-nests` has run, the Tile Graph still holds operations on whole tensors.
    if (place == Place::Control)
      return onlyControl || alsoControl ||
             (op.kind == Sort && (program.lastPass == "expand" || program.lastPass == "form-nests")) ||
             (program.lastPass == "expand" && op.has(trait::TensorStage));
    if (op.kind == Nest && place == Place::Task)
      return program.lastPass == "form-nests";
    return op.has(trait::Lowered) && !onlyControl && !(place == Place::Nest && alsoControl);
  }

  void verifyUses(Op &op) const {
    for (const Value *operand : op.operands)
      if (!operand || operand->id >= visibleValues.size() || visibleValues[operand->id] != operand)
        reject(op, "uses a value outside its scope");
    forEachSym(op, [&](Sym &scalar) {
      if (!scalar.isConstant())
        forEachVariable(scalar, [&](Sym variable) {
          if (!visibleVariables.contains(variable.identity()))
            reject(op, "uses " + variable.str() + " outside its scope");
        });
    });
  }

  void verifyCall(const Op &call) const {
    const Task *task = program.findTask(CallOp(call).callee());
    if (!task)
      reject(call, "names no block or task: '" + CallOp(call).callee().str() + "'");
    const Function *block = task->blocks.front();
    const size_t buffers = llvm::count_if(block->parameters, [](const Parameter &p) { return p.buffer; });
    if (buffers != call.operands.size() ||
        block->parametersBeforeTrips().size() != buffers + CallOp(call).args().size())
      reject(call, "does not match the parameters of its block");
  }

  void verifyOp(Op &op, Place place) {
    verifyStructure(op);
    if (!belongs(op, place))
      reject(op, "does not belong here in the " + nameOf(program.stage).str() + " graph");
    verifyUses(op);
    verifyTypes(op);
    if (op.kind == OpKind::Call)
      verifyCall(op);
    if (op.kind == OpKind::For && ForOp(op).step().range().high < 1)
      reject(op, "needs a positive step");
    if (op.result)
      visibleValues[op.result->id] = op.result;
    if (op.variable)
      visibleVariables.insert(op.variable->identity());
    for (auto [i, region] : llvm::enumerate(op.regions)) {
      const bool footprints = op.kind == OpKind::Call || (op.kind == OpKind::Grid && i == 1);
      verifyRegion(region, footprints                ? Place::Footprints
                           : op.kind == OpKind::Grid ? Place::Task
                           : op.kind == OpKind::Nest ? Place::Nest
                                                     : place);
      if (op.variable && (op.kind != OpKind::Sides || i == 1))
        visibleVariables.erase(op.variable->identity());
    }
  }

  const Program &program;
  const Function &function;
  std::vector<const Value *> visibleValues;
  llvm::DenseSet<const SymNode *> visibleVariables;
};

void verifyBlockSignature(const Function &block) {
  const auto &parameters = block.parameters;
  const bool endsInRange =
      parameters.size() >= 2 && llvm::all_of(llvm::ArrayRef(parameters).take_back(2),
                                             [](auto &p) { return p.kind == Parameter::Kind::Int; });
  if (!endsInRange || !std::ranges::is_partitioned(parameters, [](const Parameter &p) { return p.buffer; }) ||
      !block.core)
    throw Error(
        diagnose(block.location, ErrorCode::InvalidGraph,
                 "a block takes buffers, then scalars, then the ends of its range, and names its core"));
}

/// Both sides get the arguments of one call.
void verifySides(const Task &task) {
  llvm::SmallVector<Parameter::Kind> cube, vector;
  for (const Parameter &parameter : task.cubeSide().parametersBeforeTrips())
    cube.push_back(parameter.kind);
  for (const Parameter &parameter : task.vectorSide().parametersBeforeTrips())
    vector.push_back(parameter.kind);
  cube.push_back(Parameter::Kind::Half);
  if (task.cubeSide().core != Core::Cube || task.vectorSide().core != Core::Vector || cube != vector)
    throw Error(
        diagnose(task.cubeSide().location, ErrorCode::InvalidGraph,
                 "a task holds a cube block, then a vector block with the same parameters and a 'half'"));
}

/// A kernel and its printing twin are launched on the same arguments.
void verifyTwin(const Function &kernel, const Function &twin) {
  const auto isSame = [](const Parameter &a, const Parameter &b) {
    return a.kind == b.kind && a.name == b.name &&
           (!a.buffer || a.buffer->type.str() == b.buffer->type.str());
  };
  if (!std::ranges::equal(kernel.parameters, twin.parameters, isSame))
    throw Error(diagnose(twin.location, ErrorCode::InvalidGraph,
                         "'@" + twin.name + "' must have the parameters of '@" + kernel.name + "'"));
}

} // namespace

void verifyStructure(const Op &op) {
  const OpInfo &info = op.info();
  if (op.operands.size() < info.minOperands || op.operands.size() > info.maxOperands)
    reject(op, "cannot take " + std::to_string(op.operands.size()) + " operands");
  if (!op.has(trait::Open) && op.has(trait::Gives) != (op.result != nullptr))
    reject(op, op.result ? "has no result" : "needs a result");
  if (!op.has(trait::Open) && op.has(trait::Binds) != op.variable.has_value())
    reject(op, op.variable ? "binds no variable" : "needs a variable");
  if (op.result && !isWellFormed(op.result->type))
    reject(op, "has the impossible type " + op.result->type.str());
  AttributeVerifier(op).run();
}

void verify(const Program &program) {
  for (const auto *functions : {&program.blocks, &program.kernels}) {
    llvm::StringSet<> names;
    for (const auto &function : *functions) {
      if (!names.insert(function->name).second)
        throw Error(diagnose(function->location, ErrorCode::InvalidGraph,
                             "'@" + function->name + "' is defined twice"));
      if (functions == &program.blocks)
        verifyBlockSignature(*function);
      else if (const Function *twin = findPrintingTwin(program, *function))
        verifyTwin(*function, *twin);
      FunctionVerifier(program, *function).run();
    }
  }
  for (const Task &task : llvm::make_filter_range(program.tasks, std::mem_fn(&Task::isMixed)))
    verifySides(task);
}

} // namespace ptoc
