#include "Target/Ascend/Simulator/Temporaries.h"

#include "Target/Ascend/Simulator/Fault.h"

#include <atomic>

namespace ptoc::sim {
namespace {

using namespace isa;

const Instr *firstTransfer(const Body &body, size_t buffer) {
  for (const Statement &statement : body) {
    const Instr *found = nullptr;
    if (const auto *instr = std::get_if<Instr>(&statement)) {
      found = instr->usesBuffer() && instr->gm.buffer == buffer ? instr : nullptr;
    } else if (const auto *loop = std::get_if<Loop>(&statement)) {
      found = firstTransfer(loop->body, buffer);
    } else if (const auto *branch = std::get_if<Branch>(&statement)) {
      found = firstTransfer(branch->then, buffer);
      found = found ? found : firstTransfer(branch->otherwise, buffer);
    }
    if (found)
      return found;
  }
  return nullptr;
}

/// A temporary as one call has it.
struct Use {
  const Block &block;
  size_t buffer;
  uint64_t allocation;
  const std::byte *start;
  int64_t bytes;

  const Instr *instr() const { return firstTransfer(block.body, buffer); }
};

void forEachUse(const Program &program, std::span<const Wave> waves, auto visit) {
  for (Wave wave : waves)
    for (const Dispatch &call : wave)
      for (size_t i = 0; i < call.allocations.size(); ++i)
        if (call.allocations[i] != 0 && call.bufferBytes[i] > 0)
          for (uint32_t block : program.tasks[call.task].blocks)
            visit(Use{program.blocks[block], i, call.allocations[i], call.buffers[i], call.bufferBytes[i]});
}

[[noreturn]] void reportOverlap(const Program &program, std::span<const Wave> waves, const Use &lost) {
  const std::string name = "the temporary '" + lost.block.buffers[lost.buffer] + "'";
  forEachUse(program, waves, [&](const Use &rival) {
    const int64_t offset = rival.start - lost.start;
    const ByteRange common{std::max<int64_t>(offset, 0), std::min(offset + rival.bytes, lost.bytes)};
    if (rival.allocation <= lost.allocation || common.begin >= common.end || !rival.instr())
      return;
    throw Error(diagnose(program, rival.block,
                         {rival.instr(),
                          "its temporary '" + rival.block.buffers[rival.buffer] + "' overlaps bytes " +
                              formatRange(common) + " of " + name + ", which " + describe(*lost.instr()) +
                              " in block '" + lost.block.name + "' still uses",
                          lost.instr()}));
  });
  throw Error(
      diagnose(program, lost.block, {lost.instr(), "the memory of " + name + " has been given to another"}));
}

} // namespace

void Temporary::forEachWord(const Region &region, auto visit) {
  for (int64_t line = 0, start = region.start; line < region.lines; ++line, start += region.pitch)
    for (int64_t bit = start, end = start + region.lineBytes; bit < end;) {
      const int64_t first = bit % WordBits, count = std::min(WordBits - first, end - bit);
      visit(std::atomic_ref(words[bit / WordBits]), ~uint64_t{0} >> (WordBits - count) << first);
      bit += count;
    }
}

void Temporary::markWritten(const Region &region) {
  forEachWord(region, [](std::atomic_ref<uint64_t> word, uint64_t bits) {
    if (bits == ~uint64_t{0})
      word.store(bits, std::memory_order_relaxed);
    else
      word.fetch_or(bits, std::memory_order_relaxed);
  });
}

bool Temporary::isWritten(const Region &region) {
  uint64_t missing = 0;
  forEachWord(region, [&](std::atomic_ref<uint64_t> word, uint64_t bits) {
    missing |= bits & ~word.load(std::memory_order_relaxed);
  });
  return missing == 0;
}

void Temporaries::reset() {
  byAddress.clear();
  count = 0;
}

void Temporaries::add(std::span<const std::byte> bytes) {
  ++count;
  if (bytes.empty())
    return;
  auto first = byAddress.lower_bound(bytes.data());
  if (first != byAddress.begin() && std::prev(first)->first + std::prev(first)->second.bytes > bytes.data())
    --first;
  byAddress.erase(first, byAddress.lower_bound(bytes.data() + bytes.size()));
  byAddress.try_emplace(bytes.data(), count, std::ssize(bytes));
}

Temporary *Temporaries::find(const std::byte *buffer) {
  const auto found = byAddress.find(buffer);
  return found == byAddress.end() ? nullptr : &found->second;
}

void Temporaries::requireOwnership(const Program &program, std::span<const Wave> waves) {
  forEachUse(program, waves, [&](const Use &use) {
    if (const Temporary *owner = find(use.start); (!owner || owner->number != use.allocation) && use.instr())
      reportOverlap(program, waves, use);
  });
}

} // namespace ptoc::sim
