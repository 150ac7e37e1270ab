// partition: moves the body of each grid into a block, and leaves a call in its place.
//
//   grid $tile count=4 {                   block @b(%buffer0, $arg0, $begin, $end) {
//     load %x offset=64*$tile                for $trip start=$begin stop=$end {
//     ...                                      load %buffer0 offset=$arg0 + 64*$trip
//   }                                =>        ...
//   grid $tile count=4 {                     }
//     load %z offset=512 + 64*$tile        }
//     ...                                  call %x block="b" count=4 args=[0]
//   }                                      call %z block="b" count=4 args=[512]
//
// Grids that are alike share a block, so the target compiles it once. To find them, each grid first becomes a
// function that takes even its constant offsets as arguments. Those with the same text make a group. An
// argument that is the same constant in every call of a group then becomes that constant again.
#include "IR/Cloner.h"
#include "IR/Text.h"
#include "Passes/Passes.h"
#include "Passes/ProvenBound.h"
#include "Passes/Rewriting.h"

#include <map>
#include <numeric>

namespace ptoc {
namespace {

using Kind = Parameter::Kind;

/// A grid as a function of everything that it takes from outside, offsets and fill values included, so that
/// grids which differ only in those have the same text.
class Template {
public:
  Template(Program &program, Op &grid) : function(program.newFunction("template")), inside(grid) {
    function->core = GridOp(grid).core();
    function->location = grid.location;
    Op work{.kind = OpKind::If, .regions = {grid.body()}};
    const BufferUses uses(work);
    for (Value *buffer : uses.all) {
      if (inside.contains(buffer))
        continue;
      const Kind kind = uses.written.contains(buffer) ? Kind::InOut : Kind::In;
      values[buffer] = function->addBuffer(kind, "buffer" + std::to_string(buffers.size()),
                                           Type::whole(buffer->type.dtype, {0}));
      buffers.push_back(buffer);
    }
    Op *trips = Builder(*function, function->body).like(grid).loop("trip", 0, INT64_MAX);
    inner[grid.variable->identity()] = *trips->variable;
    copy(grid.body(), trips->body());
  }

  std::unique_ptr<Function> function;
  llvm::SmallVector<Value *> buffers;
  Syms arguments;

private:
  Sym newArgument(Sym outer) {
    arguments.push_back(outer);
    return function->addScalar(outer.isFloat() ? Kind::Float : Kind::Int,
                               "arg" + std::to_string(arguments.size() - 1));
  }

  Sym argumentFor(Sym outer) {
    if (outer.isConstant())
      return outer;
    const auto [entry, isNew] = shared.try_emplace({outer.identity(), outer.constantWord()});
    return isNew ? entry->second = newArgument(outer) : entry->second;
  }

  /// The terms that do not change within the block become one argument.
  Sym translate(Sym scalar, bool alwaysArgument = false, bool mayOverflow = false) {
    Sym outer = scalar, varying = 0;
    for (const auto &[coefficient, atom] : termsOf(scalar)) {
      if (!inside.affects(atom))
        continue;
      if (scalar.isFloat())
        return translateAtom(atom);
      outer = outer - atom * coefficient;
      varying = varying + translateAtom(atom) * coefficient;
    }
    if (mayOverflow)
      outer = wrapped(outer);
    const Sym argument = alwaysArgument ? newArgument(outer) : argumentFor(outer);
    return scalar.isFloat() ? argument : argument + varying;
  }

  Sym translateAtom(Sym atom) {
    if (const auto known = inner.find(atom.identity()); known != inner.end())
      return known->second;
    const Sym lhs = translate(atom.lhs(), false, atom.isWrapped()), rhs = translate(atom.rhs());
    return inner[atom.identity()] = atom.withOperands(lhs, rhs);
  }

  /// That a tile's extent is within its capacity may follow from the loops around the grid. The block knows
  /// nothing of those, so it is told outright. The minimum vanishes again wherever it can be proved.
  static void boundByCapacity(llvm::MutableArrayRef<Sym> extent, llvm::ArrayRef<Sym> capacity) {
    for (auto [size, most] : llvm::zip(extent, capacity))
      if (most.constant() > 1)
        size = min(size, most);
  }

  void copy(const Region &from, Region &to) {
    for (const Op *op : from) {
      Op *twin = Builder(*function, to).like(*op).op(op->kind, op->operands, op->attrs);
      for (Value *&operand : twin->operands)
        operand = values[operand];
      const bool isAccess =
          llvm::any_of(op->operands, [&](Value *operand) { return llvm::is_contained(buffers, operand); });
      for (Attr &attr : twin->attrs)
        for (Sym &scalar : attr.scalars)
          scalar = translate(scalar, (isAccess && attr.is(attr::offset)) || op->kind == OpKind::Full);
      if (op->has(trait::Strided | trait::Writes)) {
        Syms extent(ExtentOp(twin).extent());
        for (const Value *tile : llvm::drop_end(twin->operands))
          boundByCapacity(extent, tile->type.shape);
        // A tile that is stretched has no capacity along that axis, so the extent keeps its own bound.
        for (auto [size, original] : llvm::zip(extent, ExtentOp(*op).extent()))
          if (const int64_t most = provenBoundOf(original); most > 0 && most < size.range().high)
            size = min(size, most);
        twin->set(attr::extent(extent));
      }
      if (op->result) {
        Type type = op->result->type;
        for (Sym &size : llvm::concat<Sym>(type.shape, type.valid))
          size = translate(size);
        boundByCapacity(type.valid, type.shape);
        values[op->result] = twin->result = function->newValue(std::move(type), twin);
      }
      if (op->variable)
        twin->variable = inner[op->variable->identity()] =
            function->newVariable(op->variable->name().split('.').first, factsBoundBy(*twin));
      for (auto [nested, nestedTwin] : llvm::zip(op->regions, twin->regions))
        copy(nested, nestedTwin);
    }
  }

  Definitions inside;
  llvm::DenseMap<const Value *, Value *> values;
  llvm::DenseMap<const SymNode *, Sym> inner;
  std::map<std::pair<const SymNode *, int64_t>, Sym> shared;
};

struct BlockGroup {
  std::unique_ptr<Function> pattern;
  std::vector<Op *> calls;
};

/// The block knows nothing of the loops around its call, which may bound an argument that has no range
/// itself.
int64_t highestOf(Sym argument) {
  return argument.range().high == INT64_MAX && provablyNonNegative(argument) ? provenBoundOf(argument)
                                                                             : argument.range().high;
}

Facts factsOfAll(llvm::ArrayRef<Sym> scalars) {
  Facts facts{{scalars[0].range().low, INT64_MIN}, 0};
  for (Sym scalar : scalars) {
    facts.range = {std::min(facts.range.low, scalar.range().low),
                   std::max(facts.range.high, highestOf(scalar))};
    facts.divisor = std::gcd(facts.divisor, scalar.divisor());
  }
  return scalars[0].isFloat() ? Facts{} : facts;
}

/// Builds the group's block, keeping only the arguments that tell its calls apart or vary at run time.
void specialize(Function &block, const BlockGroup &group) {
  const Function &pattern = *group.pattern;
  block.core = pattern.core;
  block.location = pattern.location;
  Cloner cloner;
  std::vector<Syms> keptColumns;
  Syms keptParameters;
  size_t position = 0;
  for (const Parameter &parameter : pattern.parameters) {
    if (parameter.buffer) {
      cloner.map(parameter.buffer, block.addBuffer(parameter.kind, parameter.name, parameter.buffer->type));
      continue;
    }
    Syms column;
    for (const Op *call : group.calls)
      column.push_back(CallOp(call).args()[position]);
    ++position;
    if (column[0].isConstant() && llvm::all_equal(column)) {
      cloner.map(parameter.scalar, column[0]);
      continue;
    }
    const size_t kept = llvm::find(keptColumns, column) - keptColumns.begin();
    if (kept == keptColumns.size()) {
      keptParameters.push_back(
          block.addScalar(parameter.kind, "arg" + std::to_string(kept), nullptr, factsOfAll(column)));
      keptColumns.push_back(std::move(column));
    }
    cloner.map(parameter.scalar, keptParameters[kept]);
  }

  int64_t mostTrips = 1;
  for (auto [i, call] : llvm::enumerate(group.calls)) {
    Syms arguments;
    for (const Syms &column : keptColumns)
      arguments.push_back(column[i]);
    call->set(attr::callee(block.name));
    call->set(attr::args(arguments));
    mostTrips = std::max(mostTrips, CallOp(call).count().range().high);
  }
  const Sym begin =
      block.addScalar(Kind::Int, "begin", nullptr, {{0, mostTrips == INT64_MAX ? mostTrips : mostTrips - 1}});
  const Sym end = block.addScalar(Kind::Int, "end", nullptr, {{1, mostTrips}});
  const Op &patternTrips = *pattern.body.front();
  const Builder builder = Builder(block, block.body).like(patternTrips);
  Op *trips = builder.loop("trip", begin, end);
  trips->set(attr::independent(true));
  cloner.map(*patternTrips.variable, *trips->variable);
  cloner.clone(builder.into(trips->body()), patternTrips.body());
}

/// Grids with the same key can share a block. A failed check must name its own place in the source.
std::string keyOf(const Function &pattern) {
  std::string key = printBare(pattern);
  walk(pattern.body, [&](const Op &op) {
    if (op.kind == OpKind::Check)
      key += diagnose(op.location, ErrorCode::AssertionFailed, "").render();
  });
  return key;
}

} // namespace

void partitionIntoBlocks(Program &program) {
  std::vector<BlockGroup> groups;
  llvm::StringMap<size_t> groupByText;
  for (const auto &kernel : program.kernels)
    walkRegions(kernel->body, [&](Region &region) {
      rewriteEach(*kernel, region, [&](Op &grid, const Builder &builder) {
        if (grid.kind != OpKind::Grid)
          return false;
        Template lifted(program, grid);
        Op *call =
            builder.op(OpKind::Call, lifted.buffers,
                       {attr::callee(""), attr::count(GridOp(grid).count()), attr::args(lifted.arguments)});
        call->body() = grid.regions[1];
        const auto [entry, isNew] = groupByText.try_emplace(keyOf(*lifted.function), groups.size());
        if (isNew)
          groups.push_back({std::move(lifted.function)});
        groups[entry->second].calls.push_back(call);
        return true;
      });
    });
  for (const BlockGroup &group : groups) {
    const std::string name =
        std::string(nameOf(*group.pattern->core)) + "_" + std::to_string(program.blocks.size());
    specialize(program.addBlock(program.newFunction(name)), group);
  }
}

} // namespace ptoc
