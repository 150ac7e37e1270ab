// Makes each mixed block a cube block and a vector block, which the later passes treat like any other.
#include "IR/Cloner.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

bool usesCrossCoreFlags(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= op.has(trait::JoinsSides); });
  return found;
}

/// A loop that cannot repeat becomes a branch, so that its tiles get their slots from the loop around it.
void copy(const Builder &builder, Cloner &cloner, const Region &region) {
  for (const Op *op : region) {
    if (op->kind == OpKind::For && !usesCrossCoreFlags(op->body()) &&
        provablyLessOrEqual(ForOp(op).stop(), ForOp(op).start() + ForOp(op).step())) {
      const Sym start = cloner(ForOp(op).start()), runs = lessThan(start, cloner(ForOp(op).stop()));
      cloner.map(*op->variable, start);
      copy(runs == 1 ? builder : builder.into(builder.like(*op).branch(runs)->body()), cloner, op->body());
      continue;
    }
    Op shell = *op;
    llvm::for_each(shell.regions, [](Region &nested) { nested.clear(); });
    for (auto [nested, twin] : llvm::zip(op->regions, cloner.clone(builder, shell)->regions))
      copy(builder.into(twin), cloner, nested);
  }
}

std::unique_ptr<Function> sideOf(Program &program, const Function &mixed, bool isCube) {
  if (mixed.body.size() != 1 || mixed.body[0]->kind != OpKind::For)
    throw Error(
        diagnose(mixed.location, ErrorCode::IllegalBlock, "a mixed block is one loop over its trips"));
  Op trips = *mixed.body[0];
  const Op &sides = sidesOf(trips);

  const Core core = isCube ? Core::Cube : Core::Vector;
  std::unique_ptr<Function> side = program.newFunction(mixed.name + "_" + std::string(nameOf(core)));
  side->core = core;
  side->location = mixed.location;
  Cloner cloner;
  cloner.map(*sides.variable, 0);
  for (const Parameter &parameter : mixed.parameters) {
    if (!isCube && !parameter.buffer && parameter.scalar == mixed.firstTrip())
      cloner.map(*sides.variable, side->addScalar(Parameter::Kind::Half, "half"));
    if (const Sym scalar = parameter.scalar; !parameter.buffer)
      cloner.map(scalar,
                 side->addScalar(parameter.kind, parameter.name, nullptr,
                                 scalar.isFloat() ? Facts{} : Facts{scalar.range(), scalar.divisor()}));
    else
      cloner.map(parameter.buffer, side->addBuffer(parameter.kind, parameter.name, parameter.buffer->type));
  }
  trips.body().clear();
  const Builder builder(*side, side->body);
  copy(builder.into(cloner.clone(builder, trips)->body()), cloner, sides.regions[isCube ? 0 : 1]);
  return side;
}

} // namespace

Op &sidesOf(const Op &task) {
  if (task.body().size() != 1 || task.body().front()->kind != OpKind::Sides)
    refuse(task, "is a mixed task, so it must hold one 'sides' and nothing else");
  return *task.body().front();
}

void splitMixedTasks(Program &program) {
  std::vector<std::unique_ptr<Function>> whole = std::exchange(program.blocks, {});
  auto block = whole.begin();
  for (Task &task : program.tasks)
    for (const Function *old : std::exchange(task.blocks, {})) {
      const auto add = [&](std::unique_ptr<Function> side) {
        task.blocks.push_back(program.blocks.emplace_back(std::move(side)).get());
      };
      if (old->core == Core::Mixed) {
        add(sideOf(program, *old, true));
        add(sideOf(program, *old, false));
      } else {
        add(std::move(*block));
      }
      ++block;
    }
}

} // namespace ptoc::ascend
