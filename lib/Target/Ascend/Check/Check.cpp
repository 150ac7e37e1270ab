// Checks a finished block, and changes nothing. It refuses this one, in which `Exp` may overtake the load:
//
//   LoadVec %a, %x
//   Exp %b, %a        # error: no flag or barrier orders it after earlier work on MTE2
//
// It is a data-flow proof over all paths: any number of trips, either arm of each branch, any sequence of
// slots. It knows nothing of how tiles were placed or flags chosen.
#include "IR/OpViews.h"
#include "Target/Ascend/Check/Trace.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using namespace check;
using isa::Pipe;
using Bits = llvm::BitVector;

struct State {
  /// For each pipe, and then each event: the sites that may have been issued and that it does not follow.
  std::vector<Bits> unordered;
  std::vector<const Op *> setBy; ///< For each event; null unless it is set.
  Bits filled, overwritten;      ///< The copies that may hold a value, and those that may have lost one.
};

std::string describe(const Bytes &bytes) {
  if (bytes.buffer)
    return "its buffer in GM";
  return std::string(nameOf(bytes.memory)) + " bytes " + std::to_string(bytes.begin) + " to " +
         std::to_string(bytes.end - 1);
}

class Prover {
public:
  Prover(const Trace &trace, const isa::Machine &machine)
      : trace(trace), machine(machine), slots(trace.slotCount),
        onPipe(isa::PipeCount, Bits(trace.sites.size())), inGm(trace.sites.size()),
        mayFindValue(trace.sites.size()) {
    for (auto [i, site] : llvm::enumerate(trace.sites)) {
      onPipe[static_cast<int>(site.pipe)].set(i);
      inGm[i] = site.bytes.buffer != nullptr;
    }
  }

  void run() {
    State state{std::vector(isa::PipeCount + trace.waits.size(), Bits(trace.sites.size())),
                std::vector<const Op *>(trace.waits.size()), Bits(trace.copies.size()),
                Bits(trace.copies.size())};
    play(trace.steps, state);
    for (const Op *set : state.setBy)
      if (set)
        refuse(*set, "is never waited for");
    for (auto [i, site] : llvm::enumerate(trace.sites))
      if (!site.writes && !inGm[i] && site.bytes.begin < site.bytes.end && !mayFindValue[i])
        refuse(*site.op, "reads " + describe(site.bytes) + ", but nothing has written that tile");
  }

private:
  int current(const BySlot &number) const { return number.values[number.slot < 0 ? 0 : slots[number.slot]]; }

  /// Whether `into` grew.
  static bool join(State &into, const State &other) {
    for (auto [a, b] : llvm::zip(into.setBy, other.setBy))
      if (!a != !b)
        refuse(a ? *a : *b, "is waited for on some paths only");
    bool grew = false;
    const auto unite = [&](Bits &bits, const Bits &more) {
      grew |= more.test(bits);
      bits |= more;
    };
    for (auto [a, b] : llvm::zip(into.unordered, other.unordered))
      unite(a, b);
    unite(into.filled, other.filled);
    unite(into.overwritten, other.overwritten);
    return grew;
  }

  void play(const std::vector<Step> &steps, State &state) {
    for (const Step &step : steps)
      switch (step.kind) {
      case Step::Kind::Access: access(step, state); break;
      case Step::Kind::Declare:
        for (int copy : step.number.values)
          state.filled[copy] = state.overwritten[copy] = false;
        break;
      case Step::Kind::Set: set(step, state); break;
      case Step::Kind::Wait: wait(step, state); break;
      case Step::Kind::Barrier: barrier(step.from, state); break;
      case Step::Kind::Loop: loop(step, state); break;
      case Step::Kind::Branch:
      case Step::Kind::Slot: fork(step, state); break;
      }
  }

  void fork(const Step &step, State &state) {
    State other = state;
    for (int way : {0, 1}) {
      if (step.kind == Step::Kind::Slot)
        slots[step.number.slot] = way;
      play(way ? step.regions.back() : step.regions.front(), way ? other : state);
    }
    join(state, other);
  }

  void loop(const Step &step, State &state) {
    State entry = state;
    for (bool grew = true; grew;) {
      State exit = entry;
      play(step.regions[0], exit);
      join(state, exit);
      if (ForOp(step.op).independent())
        for (Bits &sites : exit.unordered)
          sites.reset(inGm);
      for (int site : step.sitesApart)
        exit.unordered[static_cast<int>(trace.sites[site].pipe)].reset(site);
      grew = join(entry, exit);
    }
  }

  void access(const Step &step, State &state) {
    for (const Touch &touch : step.touches) {
      const Site &site = trace.sites[current(touch.site)];
      requireOrdered(*step.op, site, state);
      if (touch.isWrittenAtIssue)
        requireOrdered(*step.op, {site.bytes, Pipe::S, true, site.op}, state);
    }
    for (const Touch &touch : step.touches)
      for (Bits &sites : state.unordered)
        sites.set(current(touch.site));
    if (machine.isInOrder(step.to))
      barrier(step.to, state);

    for (const Touch &touch : step.touches) {
      const int copy = current(touch.copy);
      if (copy < 0 || !touch.reads)
        continue;
      if (state.overwritten[copy])
        refuse(*step.op,
               "reads " + describe(trace.copies[copy].bytes) + ", which another tile may have overwritten");
      if (state.filled[copy])
        mayFindValue.set(current(touch.site));
    }
    for (const Touch &touch : step.touches)
      if (const int copy = current(touch.copy); copy >= 0 && touch.writes)
        fill(copy, trace.sites[current(touch.site)].bytes, state);
  }

  void requireOrdered(const Op &op, const Site &site, const State &state) const {
    for (unsigned i : state.unordered[static_cast<int>(site.pipe)].set_bits()) {
      const Site &other = trace.sites[i];
      if (!(site.writes || other.writes) || !site.bytes.overlaps(other.bytes))
        continue;
      const auto verb = [](const Site &s) {
        return std::string(nameOf(s.pipe)) + (s.writes ? " writes " : " reads ");
      };
      Diagnostic diagnostic = diagnose(op.location, ErrorCode::IllegalBlock,
                                       "'" + spellingOf(op) + "' on " + verb(site) + describe(site.bytes) +
                                           ", but no flag or barrier orders it after earlier work on " +
                                           std::string(nameOf(other.pipe)));
      diagnostic.notes.push_back({pointOf(other.op->location), "'" + spellingOf(*other.op) + "' on " +
                                                                   verb(other) + describe(other.bytes)});
      throw Error(std::move(diagnostic));
    }
  }

  void fill(int copy, const Bytes &bytes, State &state) const {
    for (unsigned other : state.filled.set_bits())
      if (trace.copies[other].bytes.overlaps(bytes)) {
        state.filled.reset(other);
        state.overwritten.set(other);
      }
    state.filled.set(copy);
    state.overwritten.reset(copy);
  }

  void set(const Step &step, State &state) const {
    const int event = current(step.number), from = static_cast<int>(step.from);
    if (std::exchange(state.setBy[event], step.op))
      refuse(*step.op, "sets a flag that is still set");
    if (state.unordered[from][trace.waits[event]])
      refuse(*step.op,
             "may set its flag again before " + std::string(nameOf(step.to)) + " has waited for it");
    (state.unordered[isa::PipeCount + event] = state.unordered[from]).reset(onPipe[from]);
  }

  void wait(const Step &step, State &state) const {
    const int event = current(step.number);
    if (!std::exchange(state.setBy[event], nullptr))
      refuse(*step.op, "would hang, as nothing has set its flag");
    Bits &news = state.unordered[isa::PipeCount + event];
    for (int pipe = 0; pipe < isa::PipeCount; ++pipe)
      if (static_cast<Pipe>(pipe) == step.to || step.to == Pipe::S)
        state.unordered[pipe] &= news;
    for (auto [follower, sites] : llvm::enumerate(state.unordered))
      sites[trace.waits[event]] = step.to != Pipe::S && follower != static_cast<size_t>(step.to);
  }

  void barrier(Pipe pipe, State &state) const {
    if (pipe != Pipe::All)
      state.unordered[static_cast<int>(pipe)].reset(onPipe[static_cast<int>(pipe)]);
    else
      llvm::for_each(state.unordered, [](Bits &sites) { sites.reset(); });
  }

  const Trace &trace;
  const isa::Machine &machine;
  std::vector<int> slots; ///< The value of each slot variable on the path being played.
  std::vector<Bits> onPipe;
  Bits inGm;
  Bits mayFindValue; ///< The sites whose tile has been written on some path to them.
};

} // namespace

void checkBlock(const Function &block, const isa::Machine &machine) {
  Prover(traceOf(block, machine), machine).run();
}

} // namespace ptoc::ascend
