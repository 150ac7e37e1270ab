#include "Target/Ascend/Simulator/Core.h"

#include "Runtime/Device/StopCheck.h"
#include "Support/Elements.h"

#include <utility>

namespace ptoc::sim {

using namespace isa;

Core::Core(const Program &program, Launch &launch)
    : program(program), machine(machineFor(program.target)), launch(launch), datapath(machine),
      pipes(machine), poisons(machine, datapath), backlog(datapath) {}

void Core::run(const Task &task, uint64_t seed, TaskLog &taskLog) {
  start(task, seed, taskLog, nullptr);
  resume();
}

void Core::runTogether(std::span<Core *const> cores, const Task *tasks, uint64_t seed, TaskLog *logs) {
  Group group(cores[0]->machine);
  for (size_t i = 0; i < cores.size(); ++i)
    cores[i]->start(tasks[i], seed + i, logs[i], &group);
  for (bool progressed = true; std::exchange(progressed, false);)
    for (Core *core : cores) {
      const int64_t before = core->flagsPassed;
      if (!core->frames.empty())
        core->resume();
      progressed |= core->flagsPassed != before;
    }
  for (const Core *core : cores)
    if (core->blockedAt)
      core->fail({core->blockedAt, "deadlock: the other side never gives this signal"});
  for (const Core *core : cores)
    if (const Instr *signal = group.findLeftover(core->member))
      core->fail({signal, "the other side never waits for this signal"});
}

void Core::resume() {
  try {
    if (blockedAt)
      run(*std::exchange(blockedAt, nullptr));
    while (!blockedAt && !frames.empty()) {
      if (Frame &frame = frames.back(); frame.next == frame.end)
        leave();
      else
        std::visit([this](const auto &action) { run(action); }, *frame.next++);
    }
    if (blockedAt)
      return;
    backlog.drain();
    pipes.finish(*log);
  } catch (const Fault &fault) {
    fail(fault);
  }
}

void Core::fail(const Fault &fault) const {
  Diagnostic diagnostic = diagnose(program, *block, fault);
  noteIndices(diagnostic);
  throw Error(std::move(diagnostic));
}

void Core::start(const Task &task, uint64_t seed, TaskLog &taskLog, Group *ownGroup) {
  log = &taskLog;
  group = ownGroup;
  member = task.member;
  blockedAt = nullptr;
  if (group)
    group->join(member, races);
  backlog.reset(seed);
  dispatch = task.dispatch;
  if (const Block *next = &task.blockIn(program); next != block) {
    block = next;
    registers.resize(block->registers.size());
    std::ranges::transform(block->registers, registers.begin(), &RegisterInfo::initial);
  }
  for (size_t i = 0; i < block->scalars.size() - (member > 0); ++i)
    registers[block->scalars[i]] = dispatch->scalars[i];
  if (member > 0)
    registers[block->scalars.back()] = member - 1;
  registers[block->begin] = task.begin;
  registers[block->end] = task.end;
  log->accesses.clear();
  frames.clear();
  enter(block->body);
  datapath.reset(launch.poison);
  pipes.reset(log->recorder);
  races.reset();
  scalarCache.clear();
  poisons.reset(*block);
}

void Core::enter(const Body &body, const Loop *loop) {
  frames.push_back({body.data(), body.data() + body.size(), loop});
}

void Core::leave() {
  const Loop *loop = frames.back().loop;
  frames.pop_back();
  if (int64_t index = 0;
      loop && !__builtin_add_overflow(registers[loop->index], registers[loop->step], &index))
    beginTrip(*loop, index);
}

void Core::beginTrip(const Loop &loop, int64_t index) {
  if (index >= registers[loop.end])
    return;
  if (launch.stop)
    launch.stop->throwIfRequested();
  registers[loop.index] = index;
  if (launch.checksHazards && loop.begin == block->begin && loop.end == block->end)
    poisons.beginTrip(index == registers[loop.begin]);
  pipes.chargeScalar();
  enter(loop.body, &loop);
}

void Core::run(const ScalarInstr &instr) {
  instr.run(registers.data());
  pipes.chargeScalar();
}

void Core::run(const Loop &loop) {
  const int64_t step = registers[loop.step];
  if (step <= 0)
    throw Error(ErrorCode::Hazard,
                "in block '" + block->name + "', a loop has the step " + std::to_string(step));
  beginTrip(loop, registers[loop.begin]);
}

void Core::run(const Branch &branch) {
  pipes.chargeScalar();
  enter(registers[branch.condition] ? branch.then : branch.otherwise);
}

void Core::run(const Check &check) {
  pipes.chargeScalar();
  if (!registers[check.condition])
    throw failureOf(check, block->registers, registers.data());
}

void Core::loadScalar(const Instr &instr) {
  const GmOperand &gm = instr.gm;
  const int64_t size = sizeOf(gm.type), elements = dispatch->bufferBytes[gm.buffer] / size,
                offset = registers[gm.offset];
  const auto element = [&] {
    return "element " + std::to_string(offset) + " of '" + block->buffers[gm.buffer] + "'";
  };
  if (offset < 0 || offset >= elements)
    throw Fault{&instr, "it reads " + element() + ", which has " + std::to_string(elements)};
  const Region bytes{offset * size, size};
  const std::byte *buffer = dispatch->buffers[gm.buffer];
  const bool misses = scalarCache.fetch(gm.buffer, bytes.start);
  const int64_t time =
      pipes.occupyScalar(instr, infoOf(instr.op).cost.head + (misses ? machine.gmLatency : 0));

  GmAccess *last = log->accesses.empty() ? nullptr : &log->accesses.back();
  if (last && last->instr == &instr && last->region.end() == bytes.start)
    last->region.lineBytes += size;
  else
    log->accesses.push_back({bytes, &instr, time, false});

  if (Temporary *temporary = launch.temporaries.find(buffer); temporary && !temporary->isWritten(bytes))
    throw Fault{&instr, "it reads poison: " + element() + ", which nothing has written"};
  if (!launch.isEstimate || launch.slice.instrs.contains(&instr))
    registers[instr.result] = isFloat(gm.type) ? floatToWord(loadFloat(buffer + bytes.start, gm.type))
                                               : loadInteger(buffer + bytes.start, gm.type);
}

void Core::run(const Instr &instr) {
  if (instr.op == Opcode::LoadScalar)
    return loadScalar(instr);
  const Operation operation(*block, instr, registers.data());
  if (std::string violation = findViolation(machine, operation); !violation.empty())
    throw Fault{&instr, std::move(violation)};
  if (operation.info->form == Form::CrossCoreFlag)
    return meetGroup(operation);
  if (operation.info->isSync())
    return pipes.synchronise(operation, launch.checksHazards);

  const Stamp stamp = pipes.issue(operation);
  std::byte *buffer = operation.usesGm() ? accessGm(operation, stamp.start) : nullptr;
  if (launch.isEstimate && !launch.slice.instrs.contains(&instr))
    return;
  const int64_t result = execute(operation, stamp, buffer);
  if (operation.info->form == Form::GetValue)
    registers[instr.result] = result;
}

void Core::meetGroup(const Operation &flag) {
  if (flag.instr->op == Opcode::SignalGroup) {
    pipes.chargeScalar(flag.info->cost.head);
    backlog.drain();
    const Pipes::Moment done = pipes.drained(flag.instr->from);
    group->signal(member, flag, done.clock, done.time);
  } else if (const std::optional<int64_t> arrival = group->tryToWait(member, flag)) {
    pipes.chargeScalar(flag.info->cost.head);
    pipes.stallUntil(*arrival);
  } else {
    blockedAt = flag.instr;
    return;
  }
  ++flagsPassed;
}

int64_t Core::execute(const Operation &operation, const Stamp &stamp, std::byte *buffer) {
  if (!launch.checksHazards)
    return backlog.push(operation, stamp, buffer);
  // Without a race every legal order gives the same values, so the detector leaves nothing to shuffle.
  races.observe(operation, stamp, buffer);
  if (group && buffer)
    group->requireOrdered(member, operation, buffer);
  poisons.observe(operation, buffer ? launch.temporaries.find(buffer) : nullptr);
  return datapath.execute(operation, buffer);
}

std::byte *Core::accessGm(const Operation &operation, int64_t time) {
  const GmOperand &gm = operation.instr->gm;
  const int64_t size = sizeOf(gm.type), elements = dispatch->bufferBytes[gm.buffer] / size,
                offset = operation.gm.offset;
  int64_t span = operation.gmRunLength();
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
  std::vector<Reg> shown = block->scalars;
  for (const Frame &frame : frames)
    if (frame.loop)
      shown.push_back(frame.loop->index);
  std::string values;
  for (Reg reg : shown)
    if (const RegisterInfo &info = block->registers[reg]; !info.name.empty() && !info.isFloat)
      values += (values.empty() ? "with " : ", ") + info.name + " = " + std::to_string(registers[reg]);
  if (!values.empty())
    diagnostic.notes.push_back({{}, values});
}

} // namespace ptoc::sim
