#include "Target/Ascend/Emulator/Core.h"

namespace ptoc::emu {

Kernels::Kernels(const isa::Program &program, ptoc_emu::Link &link)
    : program(program), machine(isa::machineFor(program.target)), link(link) {
  for (const isa::Block &block : program.blocks)
    forEachStatement(block.body, [&](const isa::Statement &statement) {
      if (const auto *instr = std::get_if<isa::Instr>(&statement))
        steps.push_back({&block, instr});
    });
}

Core::Core(Kernels &kernels, int number, ptoc_emu::Dispatcher *dispatcher)
    : kernels(kernels), number(number),
      kind(number < kernels.machine.cubeCores ? CoreKind::Cube : CoreKind::Vector), pipes(number, 0),
      memories(kernels.machine, kind), fiber([this, dispatcher] { dispatcher(table, 0); }) {}

int Core::group() const {
  return kind == CoreKind::Cube ? number : (number - kernels.machine.cubeCores) / isa::HalvesPerGroup;
}

int Core::half() const {
  return kind == CoreKind::Cube ? 0 : (number - kernels.machine.cubeCores) % isa::HalvesPerGroup;
}

void Core::begin(Batch &next, int64_t *taskTable) {
  batch = &next;
  table = taskTable;
  pipes = Pipes(number, kernels.machine.cubeCores + kernels.machine.vectorCores);
  registers = {};
  memories.begin(next);
  step = InDispatcher;
  failure = nullptr;
  fiber.rewind();
}

bool Core::advance() {
  if (isFinished())
    return false;
  const int64_t before = completedCalls;
  const int64_t ubBytes = kind == CoreKind::Vector ? kernels.machine.bytesOf(isa::Memory::UB) : 0;
  kernels.link = {this, static_cast<uint64_t>(memories.ubOnHost()), static_cast<uint64_t>(ubBytes), enter};
  fiber.resume();
  if (failure)
    std::rethrow_exception(failure);
  return completedCalls != before;
}

void Core::requireCleanEnd() const {
  try {
    if (!isFinished())
      throw Fault{"deadlock: the other cores never give the signal that it waits for"};
    pipes.requireNoFlagSet();
    batch->signals.requireNoneLeft(number);
    batch->caches.requireWrittenBack(number);
  } catch (const Fault &fault) {
    throw errorFor(fault, "core " + std::to_string(number));
  }
}

uint64_t Core::enter(void *self, const char *name, const uint64_t *words, const ptoc_emu::Type *types,
                     int count) {
  Core &core = *static_cast<Core *>(self);
  try {
    return core.run(name, {words, static_cast<size_t>(count)}, types);
  } catch (...) {
    core.failure = std::current_exception();
  }
  // No exception may pass through the kernel, so it is left where it stands.
  for (;;)
    core.fiber.suspend();
}

uint64_t Core::run(const char *name, std::span<const uint64_t> words, const ptoc_emu::Type *types) {
  const Intrinsic *intrinsic = kernels.intrinsics.find(name);
  try {
    if (!intrinsic)
      notEmulated("this intrinsic");
    if (!hasPipe(kind, intrinsic->pipe))
      throw Fault{"this core lacks that pipe"};
    intrinsic->checkArguments(words);
    Call call{*this, memories, words.data(), types};
    intrinsic->run(call);
    memories.commit({number, intrinsic->pipe, pipes.epochOf(intrinsic->pipe), step, name}, pipes);
    ++completedCalls;
    return call.result;
  } catch (const Fault &fault) {
    throw errorFor(fault, name + (intrinsic ? " on " + std::string(nameOf(intrinsic->pipe)) : ""));
  }
}

void Core::beginInstruction(int64_t stepNumber, int64_t buffer, std::span<const uint64_t> addresses) {
  if (stepNumber < 0 || stepNumber >= std::ssize(kernels.steps))
    throw Error(ErrorCode::BadModule, "the module's library was built from other device code");
  step = static_cast<int>(stepNumber);
  const auto [block, instr] = kernels.steps[step];
  const isa::FormInfo &form = formOf(instr->op);
  memories.clearOperands();
  for (int i = 0; i < form.tileCount; ++i) {
    const isa::Tile &tile = block->tiles[instr->tiles[i]];
    const auto address = static_cast<int64_t>(addresses[i]);
    memories.addTile(tile.memory, {address, address + tile.bytes()}, form.tiles[i].role != isa::Role::Read);
  }
  if (instr->usesBuffer())
    memories.setBuffer(buffer);
}

void Core::leaveBlock() {
  step = InDispatcher;
  memories.clearOperands();
  if (kind == CoreKind::Vector) // The dispatcher raises an alarm from here.
    memories.addTile(isa::Memory::UB, {0, isa::BlockBytes}, true);
}

void Core::waitForSignal(int64_t id) {
  for (;; fiber.suspend())
    if (const std::optional<Knowledge> news = batch->signals.tryToReceive(number, id))
      return pipes.learn(*news);
}

Error Core::errorFor(const Fault &fault, const std::string &subject) const {
  const auto spellingOf = [&](int at) { return std::string(infoOf(kernels.steps[at].instr->op).spelling); };
  const auto pointOf = [&](int at) { return kernels.program.pointOf(kernels.steps[at].instr->origin); };
  const std::string place =
      isInBlock() ? "block '" + kernels.steps[step].block->name + "', " + spellingOf(step) : "the dispatcher";
  Diagnostic diagnostic{fault.isUnemulated ? ErrorCode::DeviceUnavailable : ErrorCode::Hazard,
                        "in " + place + ", " + subject + ": " + fault.what,
                        isInBlock() ? pointOf(step) : SourcePoint{}};
  if (fault.earlier && fault.earlier->step != InDispatcher)
    diagnostic.notes.push_back(
        {pointOf(fault.earlier->step), "the earlier " + spellingOf(fault.earlier->step) + " is here"});
  if (fault.isUnemulated)
    diagnostic.fix = "use --device=sim or --device=vendor-sim";
  return Error(std::move(diagnostic));
}

} // namespace ptoc::emu
