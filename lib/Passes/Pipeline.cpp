#include "Passes/Pipeline.h"

#include "IR/CheckGm.h"
#include "Passes/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
Pipeline standardPipeline(const TargetModel &target) {
  using enum Stage;
  using enum Pass::Need;
  Pipeline passes = {
      // First, so that no other pass sees a print in the kernel that gives the results.
      {"split-prints", Tensor, Optional, "Move a kernel's prints into a twin, so that they change no result",
       [](Program &program, Diagnostics &) { splitPrints(program); }},
      {"simplify", Tensor, Optional, "Fold constant control flow, repeated operations and chains of views",
       onKernels(simplify)},
      {"dce", Tensor, Optional, "Erase what no output or check needs",
       onKernels([](Function &kernel) { eraseDeadCode(kernel); })},
      // After dce, so that a dead use keeps no product whole.
      {"split-products", Tensor, Optional, "Compute a product that is sent in pieces piece by piece",
       onKernels(splitProducts)},
      // After dce, so that a dead read keeps no fill and no dependence alive.
      {"drop-zero-fills", Tensor, Optional,
       "Skip the zeroing of buffers that are written before they are read", onKernels(dropZeroFills)},
      // While windows are still boxes; once they are flat offsets the proof is much harder.
      {"independent-loops", Tensor, Optional, "Prove which loops have independent trips",
       onKernels(markIndependentLoops)},

      {"expand", Tile, Required, "Write sorts, scans, arg-reductions and zero fills with simpler operations",
       onKernels([&](Function &kernel) { expandComposites(kernel, target); })},
      {"form-nests", Tile, Required, "Fold views and expressions into loop nests over memory",
       [&](Program &program, Diagnostics &diagnostics) { formNests(program, target, diagnostics); }},
  };
  llvm::append_range(passes, target.passesBeforeFusion());
  passes.push_back({"fuse", Tile, Optional,
                    "Join nests over the same points, keeping their temporaries on chip",
                    onKernels([&](Function &kernel) { fuseNests(kernel, target); })});
  // After fuse, which decides what private memory a trip needs, and before tiles are chosen for it.
  if (target.runsLoopsInTasks())
    passes.push_back({"form-tasks", Tile, Optional, "Make each trip of an independent loop one task",
                      onKernels([&](Function &kernel) { formTasks(kernel, target); })});
  llvm::append_range(passes, target.nestPasses());
  passes.push_back({"tile", Tile, Required, "Cut each nest into a symbolic grid of tiles",
                    [&](Program &program, Diagnostics &diagnostics) {
                      for (const auto &kernel : program.kernels)
                        tileNests(program, *kernel, target, diagnostics);
                    }});
  llvm::append_range(passes, target.tilePasses());

  // Before the target's costly passes, so that they run once for each distinct block.
  passes.push_back({"partition", Block, Required, "Move grids into blocks, one for all that are alike",
                    [](Program &program, Diagnostics &) { partitionIntoBlocks(program); }});
  llvm::append_range(passes, target.blockPasses());

  // Before temporaries share memory, which would tie independent work to an exchange.
  passes.push_back({"overlap-exchanges", Execute, Optional,
                    "Run independent work while an exchange is on its way",
                    [](Program &program, Diagnostics &) { overlapExchanges(program); }});
  passes.push_back({"reuse-gm", Execute, Optional, "Let temporaries whose lives do not overlap share GM",
                    onKernels([](Function &kernel) {
                      const GmSharingCheck check(kernel);
                      reuseGlobalMemory(kernel);
                      check.verify();
                    })});
  passes.push_back({"insert-frees", Execute, Required, "Hold each temporary from its first use to its last",
                    onKernels(insertFrees)});
  return passes;
}

} // namespace ptoc
