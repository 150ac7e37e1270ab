// Makes each mixed block a cube block and a vector block, which the later passes treat like any other.
#include "IR/Cloner.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

bool usesCrossCoreFlags(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= isCrossCoreFlag(op); });
  return found;
}

/// A loop that cannot repeat becomes a branch, so that its tiles get their slots from the loop around it.
void copy(const Builder &builder, Cloner &cloner, const Region &region) {
  for (const Op *op : region) {
    if (op->kind == OpKind::For && !usesCrossCoreFlags(op->body()) &&
        provablyLessOrEqual(op->sym("stop"), op->sym("start") + op->sym("step"))) {
      const Sym start = cloner(op->sym("start")), runs = lessThan(start, cloner(op->sym("stop")));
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
  if (!usesCrossCoreFlags(sides.regions[isCube ? 0 : 1]))
    refuse(sides, "has a side without cross-core flags, which alone tie a mixed task's blocks together");

  std::unique_ptr<Function> side = program.newFunction(isCube ? mixed.name : mixed.name + "_vector");
  side->core = isCube ? "cube" : "vector";
  side->location = mixed.location;
  Cloner cloner;
  cloner.map(sides.sym("cond"), isCube);
  cloner.map(*trips.body()[0]->variable, 0);
  for (const Parameter &parameter : mixed.parameters) {
    if (!isCube && &parameter == &mixed.parameters.end()[-2])
      cloner.map(*trips.body()[0]->variable,
                 side->addScalar(Parameter::Kind::Int, "lane", nullptr, {{0, isa::LanesPerGroup - 1}}));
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
  const Region &body = task.body();
  if (body.size() != 3 || !isInstr(*body[0], pseudo::Lane) || !body[0]->variable ||
      !isInstr(*body[1], pseudo::OnCube) || body[2]->kind != OpKind::If ||
      body[2]->sym("cond") != body[1]->variable)
    refuse(task, "is a mixed task, so it must hold a 'lane', an 'on_cube', and an 'if' on that");
  return *body[2];
}

void splitMixedTasks(Program &program) {
  for (std::unique_ptr<Function> &block : std::exchange(program.blocks, {})) {
    if (block->core != MixedCore) {
      program.blocks.push_back(std::move(block));
      continue;
    }
    for (bool isCube : {true, false})
      program.blocks.push_back(sideOf(program, *block, isCube));
  }
}

std::vector<Sides> mixedTasksOf(const Program &program) {
  std::vector<Sides> tasks;
  for (const auto &[block, next] :
       llvm::zip(program.blocks, llvm::drop_begin(program.blocks, !program.blocks.empty())))
    if (block->core == "cube" && next->core == "vector" && usesCrossCoreFlags(block->body) &&
        next->parameters.size() == block->parameters.size() + 1)
      tasks.push_back({block.get(), next.get()});
  return tasks;
}

} // namespace ptoc::ascend
