#include "Target/Ascend/Simulator/Pipes.h"

#include "Target/Ascend/Simulator/Fault.h"

namespace ptoc::sim {

using namespace isa;

void Pipes::Moment::join(const Moment &other) {
  for (int pipe = 0; pipe < PipeCount; ++pipe) {
    clock[pipe] = std::max(clock[pipe], other.clock[pipe]);
    waits[pipe] = std::max(waits[pipe], other.waits[pipe]);
  }
  time = std::max(time, other.time);
}

void Pipes::reset(TaskRecorder *taskRecorder) {
  recorder = taskRecorder;
  pipes = {};
  flags.clear();
  lastWaits.clear();
}

int64_t Pipes::occupyScalar(const Instr &instr, int64_t cycles) {
  chargeScalar();
  const int64_t start = scalarPipe().ready.time;
  chargeScalar(cycles);
  if (recorder)
    recorder->addInstruction(instr, start, start + cycles);
  return start;
}

Stamp Pipes::issue(const Operation &operation) {
  chargeScalar();
  const Pipe pipe = operation.info->pipe;
  PipeState &state = stateOf(pipe);
  const Cost cost = costOf(machine, operation);
  const int64_t start = std::max(state.ready.time, scalarPipe().ready.time);
  state.ready.time = start + (start >= state.drainsAt ? cost.head : 0) + cost.busy;
  state.busy += state.ready.time - start;
  state.drainsAt = std::max(state.drainsAt, state.ready.time + cost.tail);
  if (recorder)
    recorder->addInstruction(*operation.instr, start, state.ready.time);

  const Stamp stamp{static_cast<int>(pipe), ++state.issued, state.ready.clock, start,
                    scalarPipe().ready.clock};
  if (machine.isInOrder(pipe))
    state.ready.clock[stamp.pipe] = stamp.number;
  return stamp;
}

Pipes::Moment Pipes::drained(Pipe pipe) {
  if (pipe == Pipe::All) {
    Moment all;
    for (int each = 0; each < PipeCount; ++each)
      all.join(drained(static_cast<Pipe>(each)));
    return all;
  }
  const PipeState &state = stateOf(pipe);
  Moment moment = state.ready;
  moment.clock[static_cast<int>(pipe)] = state.issued;
  moment.time = std::max({moment.time, state.drainsAt, scalarPipe().ready.time});
  return moment;
}

void Pipes::hold(Pipe pipe, const Moment &until) {
  if (pipe != Pipe::S && pipe != Pipe::All)
    return stateOf(pipe).ready.join(until);
  if (recorder && until.time > scalarPipe().ready.time)
    recorder->addStall(scalarPipe().ready.time, until.time);
  for (PipeState &state : pipes) // Nothing is issued while the scalar unit waits.
    state.ready.join(until);
}

void Pipes::synchronise(const Operation &operation, bool checksHazards) {
  const Instr &instr = *operation.instr;
  chargeScalar(operation.info->cost.head);
  if (instr.op == Opcode::Barrier)
    return hold(instr.from, drained(instr.from));

  const int64_t id = operation.scalars[0];
  const auto flag = std::ranges::find_if(flags, [&](const Flag &each) {
    return each.id == id && each.setBy->from == instr.from && each.setBy->to == instr.to;
  });
  const int waiter = static_cast<int>(instr.to);
  int64_t &lastWait = lastWaits[{instr.from, instr.to, id}];
  if (instr.op == Opcode::SetFlag) {
    if (flag != flags.end())
      throw Fault{&instr, "event " + std::to_string(id) + " is set twice with no wait between", flag->setBy};
    if (checksHazards && stateOf(instr.from).ready.waits[waiter] < lastWait)
      throw Fault{&instr, "event " + std::to_string(id) + " may be set again before its last wait has run"};
    flags.push_back({&instr, id, drained(instr.from)});
    return;
  }
  if (flag == flags.end())
    throw Fault{&instr, "deadlock: event " + std::to_string(id) + " has not been set"};
  hold(instr.to, flag->fires);
  flags.erase(flag);
  if (instr.to != Pipe::S) // Whatever is issued later follows a wait of the scalar unit.
    lastWait = ++stateOf(instr.to).ready.waits[waiter];
}

void Pipes::finish(TaskLog &log) {
  if (!flags.empty())
    throw Fault{flags[0].setBy, "event " + std::to_string(flags[0].id) + " is still set when the task ends"};
  log.cycles = drained(Pipe::All).time;
  std::ranges::transform(pipes, log.busyCycles.begin(), &PipeState::busy);
}

} // namespace ptoc::sim
