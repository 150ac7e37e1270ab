#include "IR/Verifier.h"

#include "IR/Prints.h"
#include "IR/TypeRules.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

bool fitsKind(const Attr &attr, char kind) {
  const bool integers = llvm::none_of(attr.scalars, [](Sym scalar) { return scalar.isFloat(); });
  switch (kind) {
  case 'i': return attr.kind == Attr::Kind::Scalar && attr.scalars[0].constant();
  case 's': return attr.kind == Attr::Kind::Scalar && integers;
  case 'n': return attr.kind == Attr::Kind::Scalar;
  case 'l': return attr.kind == Attr::Kind::List && integers;
  case 'a': return attr.kind == Attr::Kind::List;
  default: return attr.kind == Attr::Kind::Text;
  }
}

void verifyAttributes(const Op &op) {
  llvm::SmallVector<llvm::StringRef, 8> names;
  for (llvm::StringRef schema = op.info().attributes; !schema.empty(); schema = schema.split(' ').second) {
    const auto [name, kind] = schema.split(' ').first.split(':');
    const Attr *attr = op.find(name);
    if (!attr && !kind.ends_with("?"))
      reject(op, "needs the attribute '" + name.str() + "'");
    if (attr && !fitsKind(*attr, kind.front()))
      reject(op, "has the wrong kind of value for '" + name.str() + "'");
    names.push_back(name);
  }
  for (const Attr &attr : op.attrs)
    if (!op.has(trait::Open) && !llvm::is_contained(names, attr.name))
      reject(op, "has no attribute '" + attr.name.str() + "'");
}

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
    verifyRegion(function.body, function.core.empty() ? Place::Control : Place::Task);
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
                             llvm::is_contained({Check, Nest, Grid, Call, Free}, op.kind);
    const bool alsoControl = llvm::is_contained({For, If, Let, Alloc, LoadScalar}, op.kind);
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
    const Function *block = program.findBlock(call.text("block"));
    if (!block)
      reject(call, "names no block: '" + call.text("block").str() + "'");
    const size_t buffers = llvm::count_if(block->parameters, [](const Parameter &p) { return p.buffer; });
    if (buffers != call.operands.size() || block->parameters.size() != buffers + call.list("args").size() + 2)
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
    if (op.kind == OpKind::For && op.sym("step").range().high < 1)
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
      if (op.variable)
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
      !llvm::is_contained({"vector", "cube", "mixed", "host"}, block.core))
    throw Error(
        diagnose(block.location, ErrorCode::InvalidGraph,
                 "a block takes buffers, then scalars, then the ends of its range, and names its core"));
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
  if (llvm::any_of(op.hint, [](int64_t size) { return size < 1; }))
    reject(op, "has a hint that is not positive");
  verifyAttributes(op);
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
}

} // namespace ptoc
