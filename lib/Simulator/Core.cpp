#include "Simulator/Core.h"

namespace ptoc::sim {

using namespace isa;

Core::Core(const Program &program, Launch &launch)
    : program(program), machine(machineFor(program.target)), launch(launch), datapath(machine),
      pipes(machine), poisons(machine, datapath), backlog(datapath) {}

void Core::run(const Task &task, uint64_t seed, TaskLog &taskLog) {
  log = &taskLog;
  backlog.reset(seed);
  start(task);
  try {
    run(block->body);
    backlog.drain();
    pipes.finish(taskLog);
  } catch (const Fault &fault) {
    Diagnostic diagnostic = diagnose(program, *block, fault);
    noteIndices(diagnostic);
    throw Error(std::move(diagnostic));
  }
}

void Core::start(const Task &task) {
  dispatch = task.dispatch;
  if (const Block *next = &program.blocks[dispatch->block]; next != block) {
    block = next;
    registers.resize(block->registers.size());
    std::ranges::transform(block->registers, registers.begin(), &RegisterInfo::initial);
  }
  for (size_t i = 0; i < block->scalars.size(); ++i)
    registers[block->scalars[i]] = dispatch->scalars[i];
  registers[block->begin] = task.begin;
  registers[block->end] = task.end;
  log->accesses.clear();
  loopIndices.clear();
  datapath.reset(launch.poison);
  pipes.reset();
  races.reset();
  poisons.reset(*block);
}

void Core::run(const Body &body) {
  for (const Statement &statement : body)
    std::visit([this](const auto &action) { run(action); }, statement);
}

void Core::run(const ScalarInstr &instr) {
  instr.run(registers.data());
  pipes.chargeScalar();
}

void Core::run(const Loop &loop) {
  const int64_t end = registers[loop.end], step = registers[loop.step];
  if (step <= 0)
    throw Error(ErrorCode::Hazard,
                "in block '" + block->name + "', a loop has the step " + std::to_string(step));
  loopIndices.push_back(loop.index);
  for (int64_t index = registers[loop.begin]; index < end;) {
    registers[loop.index] = index;
    pipes.chargeScalar();
    run(loop.body);
    if (__builtin_add_overflow(index, step, &index))
      break;
  }
  loopIndices.pop_back();
}

void Core::run(const Branch &branch) {
  pipes.chargeScalar();
  run(registers[branch.condition] ? branch.then : branch.otherwise);
}

void Core::run(const Check &check) {
  pipes.chargeScalar();
  if (registers[check.condition])
    return;
  Diagnostic diagnostic = failureOf(check, block->registers, registers.data()).diagnostic();
  noteIndices(diagnostic);
  throw Error(std::move(diagnostic));
}

void Core::run(const Instr &instr) {
  const Operation operation(*block, instr, registers.data());
  if (std::string violation = findViolation(machine, operation); !violation.empty())
    throw Fault{&instr, std::move(violation)};
  if (operation.info->isSync())
    return pipes.synchronise(operation);

  const Stamp stamp = pipes.issue(operation);
  std::byte *buffer = operation.usesGm() ? accessGm(operation, stamp.start) : nullptr;
  if (launch.isEstimate && !launch.slice.instrs.contains(&instr))
    return;
  const int64_t result = execute(operation, stamp, buffer);
  if (operation.info->form == Form::GetValue)
    registers[instr.result] = result;
}

int64_t Core::execute(const Operation &operation, const Stamp &stamp, std::byte *buffer) {
  if (!launch.checksHazards)
    return backlog.push(operation, stamp, buffer);
  // Without a race every legal order gives the same values, so the detector leaves nothing to shuffle.
  races.observe(operation, stamp, buffer);
  poisons.observe(operation, buffer ? launch.temporaries.find(buffer) : nullptr);
  return datapath.execute(operation, buffer);
}

std::byte *Core::accessGm(const Operation &operation, int64_t time) {
  const GmOperand &gm = operation.instr->gm;
  const BoundTile &tile = operation.main();
  const int64_t size = sizeOf(gm.type), elements = dispatch->bufferBytes[gm.buffer] / size,
                offset = operation.gm.offset;
  int64_t span = tile.lineLength();
  for (auto [extent, stride] : operation.gm.axes)
    span += (extent - 1) * stride;
  if (offset < 0 || offset > elements - span)
    throw Fault{operation.instr, "it spans " + std::to_string(span) + " elements from offset " +
                                     std::to_string(offset) + " of '" + block->buffers[gm.buffer] +
                                     "', which has " + std::to_string(elements)};
  operation.gm.forEachDma([&](int64_t first) {
    log->accesses.push_back({dmaOf(operation, first), operation.instr, time, operation.form->writesGm});
  });
  return dispatch->buffers[gm.buffer];
}

void Core::noteIndices(Diagnostic &diagnostic) const {
  std::string values;
  for (const std::vector<Reg> *group : {&block->scalars, &loopIndices})
    for (Reg reg : *group)
      if (const RegisterInfo &info = block->registers[reg]; !info.name.empty() && !info.isFloat)
        values += (values.empty() ? "with " : ", ") + info.name + " = " + std::to_string(registers[reg]);
  if (!values.empty())
    diagnostic.notes.push_back({{}, values});
}

} // namespace ptoc::sim
