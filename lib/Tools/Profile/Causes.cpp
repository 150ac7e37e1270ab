#include "Tools/Profile/Causes.h"

namespace ptoc::profile {
namespace {

struct CauseInfo {
  std::string_view name, advice;
};

CauseInfo infoOf(Cause cause) {
  switch (cause) {
  case Cause::PipeS:
    return {"pipe S",
            "The scalar unit is busy with single elements, or with issuing small instructions. Try larger "
            "tiles (set_vec_tile_shapes), and whole-tensor operations in place of element indexing."};
  case Cause::PipeV:
    return {"pipe V", "The vector unit is computing. Look for operations to save in the first lines below, "
                      "or use a narrower type. Rows of under 256 bytes waste part of each step."};
  case Cause::PipeM:
    return {"pipe M", "The cube unit is multiplying, which is the best case for a matmul. Only narrower "
                      "operands (f16 or bf16 for f32, or i8) and sizes in multiples of 16 make it faster."};
  case Cause::PipeMte1:
    return {"pipe MTE1", "Copies from L1 to L0 outlast the products. Try larger m0 and n0 in "
                         "set_cube_tile_shapes; a product of few rows gains from batching them."};
  case Cause::PipeMte2:
    return {"pipe MTE2", "Loads from GM keep the cores busy. Read less (narrower types, larger tiles so that "
                         "operands are loaded fewer times), and in contiguous runs of 512 bytes or more."};
  case Cause::PipeMte3:
    return {"pipe MTE3", "Stores to GM keep the cores busy. Write less (narrower types, fewer temporaries), "
                         "and in contiguous runs of 512 bytes or more."};
  case Cause::PipeFix:
    return {"pipe FIX", "Storing the results of products outlasts computing them, as it does when k is "
                        "small. Try a narrower result type, or one deeper product in place of several."};
  case Cause::Launches: return {"launches", ""};
  case Cause::RoundTrips:
    return {"round trips",
            "The host fetches tensors from the device, to read scalars for its loops and calls. "
            "The remarks below name those reads. Move them into a loop whose trips are "
            "independent, or pass the values as scalar arguments."};
  case Cause::Calls:
    return {"placing calls",
            "The host puts each call in a wave and deals it to the cores. Make fewer, larger "
            "calls: work on whole tensors in place of a loop over rows or elements."};
  case Cause::Table:
    return {"uploading tables", "The host sends the device a table of each batch's tasks. Fewer calls and "
                                "batches make it shorter."};
  case Cause::Barriers:
    return {"barriers", "Each wave waits for the one before it. Shorten the chain of dependent steps: work "
                        "on whole tensors, and give each trip of a loop a slice of its own to write."};
  case Cause::Gm:
    return {"GM bandwidth", "The cores could go faster than GM delivers. Only moving fewer bytes helps: "
                            "narrower types, or more work on the same data in one launch."};
  case Cause::L2:
    return {"L2 bandwidth", "The cores together copy as much as L2 can carry. Use larger tiles so that "
                            "operands are loaded fewer times, narrower types, or fewer temporaries."};
  case Cause::Waits:
    return {"waits", "Even the busiest pipe of a core stands still, waiting for another pipe or for GM's "
                     "latency. Loads overlap work only if a task has several tiles: try more work in each "
                     "call, or another tile size. --trace shows the gaps."};
  case Cause::FewTasks:
    return {"too few tasks", "Some waves have fewer tasks than the device can run at once. Make the trips of "
                             "a loop independent, so that they share a wave, or work on more rows at a time"};
  case Cause::Imbalance:
    return {"imbalance", "Some cores finish their part of a wave early and wait for the rest. More and "
                         "smaller trips even that out"};
  case Cause::Ranks:
    return {
        "waiting for other ranks",
        "A collective waits for the slowest rank, and then for its data. Share the work evenly, send "
        "less (a narrower type), or put independent work after the collective, which then runs beside it."};
  case Cause::Work:
    return {"work in blocks",
            "The threads are computing or waiting for memory. Look for work or bytes to save in the first "
            "lines below: narrower types, fewer passes over large tensors."};
  case Cause::Control:
    return {"control program",
            "One thread runs the kernel's loops and checks, and orders its calls, while the others wait. "
            "Make fewer, larger calls: work on whole tensors in place of a loop over rows or elements."};
  case Cause::SmallWaves:
    return {"serial: small waves",
            "Waves of a few microseconds run on one thread. Work on more rows at a time, or make the trips "
            "of a loop independent, so that they share a wave."};
  case Cause::SingleTrips:
    return {"serial: one task", "A wave that is one trip of one grid runs on one thread. Give it more rows, "
                                "or split its work into a loop whose trips are independent."};
  case Cause::Scheduling:
    return {"scheduling", "Cutting waves into tasks, and waking and joining threads. Try fewer, larger "
                          "waves; if other programs share the cores, fewer --threads."};
  case Cause::Profiling:
    return {"profiling itself", "Recording costs time in each wave, and these waves are very short. A launch "
                                "without --profile and --trace is faster by about this much."};
  }
  return {};
}

std::string adviceOnLaunches(const Recording &recording) {
  std::map<BatchEnd, int64_t> early = recording.batchEnds;
  early.erase(BatchEnd::EndOfKernel);
  if (recording.stats.batches == 1 || early.empty())
    return "The kernel is one batch, whose launch has a fixed cost. Only more work in each launch makes that "
           "count less.";
  const auto [why, count] =
      *std::ranges::max_element(early, {}, [](const auto &entry) { return entry.second; });
  const std::string fact = "Each batch is a launch, and " + std::to_string(count) + " of the " +
                           std::to_string(recording.stats.batches) + " batches ended at " +
                           std::string(nameOf(why)) + ". ";
  switch (why) {
  case BatchEnd::StitchMax:
    return fact + "Raise it (up to 1024), or do more in each trip of the innermost loops.";
  case BatchEnd::ScalarRead:
    return fact + "Compute all such values before the loop that reads them, or keep the decision in tensors "
                  "with where().";
  case BatchEnd::Exchange: return fact + "Join small collectives into one, with concat.";
  case BatchEnd::WorkspaceLimit: return fact + "Raise --max-workspace-kb, or use smaller temporaries.";
  default: return fact + "Dependences are found without it, so try leaving it out.";
  }
}

} // namespace

std::string_view nameOf(Cause cause) { return infoOf(cause).name; }

std::string_view nameOf(BatchEnd why) {
  switch (why) {
  case BatchEnd::EndOfKernel: return "the end of the kernel";
  case BatchEnd::StitchMax: return "the limit of --stitch-max";
  case BatchEnd::ScalarRead: return "a read of a scalar that the batch computes";
  case BatchEnd::WorkspaceLimit: return "the workspace limit";
  case BatchEnd::Requested: return "submit_before_loop";
  case BatchEnd::Exchange: return "a collective";
  }
  return {};
}

std::string adviceFor(Cause cause, const Recording &recording) {
  if (cause == Cause::Launches)
    return adviceOnLaunches(recording);
  std::string advice(infoOf(cause).advice);
  if (cause == Cause::FewTasks || cause == Cause::Imbalance)
    advice += recording.machine ? ". If a hint sets the tiles, try smaller ones." : ".";
  if (cause == Cause::Imbalance && !recording.machine)
    advice += " Other programs on the same cores look like this too.";
  if (cause == Cause::Ranks && recording.machine)
    advice += " The model of the links is not calibrated.";
  return advice;
}

} // namespace ptoc::profile
