// Deletes each wait and barrier of real kernels in turn, and asks three judges: the checker, the simulator,
// and an oracle that says whether it was necessary. With PTOC_SHOW_MUTANTS set, it prints the counts.
#include "Compiler/Compilation.h"
#include "Replay.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <catch2/catch.hpp>
#include <filesystem>
#include <iostream>
#include <map>

using namespace ptoc;
using namespace ptoc::ascend;
using namespace ptoc::test;
using isa::Opcode;

namespace {

const std::string Root = PTOC_SOURCE_DIR "/";

struct Subject {
  std::string path;
  std::vector<std::string> scalars, defines = {};
  std::map<std::string, std::vector<std::string>> kernels = {
      {"", {}}}; ///< If there are several: their own scalars.
};

/// The sizes give most grids several trips, and a ragged end. The last two have mixed tasks.
const std::vector<Subject> Subjects = {
    {"examples/arctic_lstm.pto", {"B=200"}},
    {"examples/block_sparse_attention.pto", {"SQ=100", "SK=300", "scale=0.125"}},
    {"examples/cmake/centre.pto", {"ROWS=7000"}},
    {"examples/lit/gate.pto", {"N=100000"}},
    {"examples/llm/decoder.pto",
     {"MOST=2", "PAGES=2"},
     {"VOCABULARY=96", "LAYERS=1", "HIDDEN=64", "INNER=96", "HEADS=2", "KV_HEADS=1", "D=32"},
     {{"prefill", {"T=120", "past=3"}}, {"decode", {"B=3"}}}},
    {"examples/make/layer.pto", {"N=100000", "slope=0.5"}},
    {"examples/mla_prolog.pto", {"T=70"}},
    {"examples/paged_attention.pto", {"PAGES=6"}},
    {"examples/ragged_add.pto", {}},
    {"examples/rope.pto", {"T=70"}},
    {"examples/select_experts.pto", {"T=700"}},
    {"examples/softmax.pto", {"B=4"}},
    {"examples/w8a8_linear.pto", {"T=2137"}, {"K=64", "N=16"}},
    {"test/e2e/programs/core/mlp_chain.pto", {"T=1540"}},
    {"bench/programs/flash_attention.pto", {"H=1", "S=440"}, {"DT=f16", "D=32", "CAUSAL=false", "BLOCK=64"}},
};

struct Mutant {
  const char *kind;
  Deletion deletion;
};

struct Counts {
  int mutants = 0, necessary = 0, notRun = 0, onlyProven = 0, spare = 0;
};

/// What becomes an instruction when a block is encoded, in program order.
std::vector<Op *> instructionsOf(const Function &block) {
  std::vector<Op *> all;
  walk(block.body, [&](Op &op) {
    if (opcodeOf(op) || op.kind == OpKind::LoadScalar)
      all.push_back(&op);
  });
  return all;
}

/// The set before a wait in its region, or else the one after it, which hands a token back.
Op *setBeside(const Region &region, Op *wait) {
  Region same;
  llvm::copy_if(region, std::back_inserter(same), [&](const Op *op) {
    return (opcodeOf(*op) == Opcode::SetFlag || opcodeOf(*op) == Opcode::WaitFlag) &&
           Instruction(op).from() == Instruction(wait).from() &&
           Instruction(op).to() == Instruction(wait).to() &&
           Instruction(op).args() == Instruction(wait).args();
  });
  const auto at = llvm::find(same, wait);
  if (at != same.begin() && opcodeOf(*at[-1]) == Opcode::SetFlag)
    return at[-1];
  return at + 1 != same.end() && opcodeOf(*at[1]) == Opcode::SetFlag ? at[1] : nullptr;
}

/// A wait alone leaves its flag set, which is easy to see. With its set gone too, only the ordering is lost.
std::vector<Mutant> mutantsOf(Function &block) {
  const std::vector<Op *> all = instructionsOf(block);
  const auto numberOf = [&](Op *op) -> size_t { return llvm::find(all, op) - all.begin(); };
  std::vector<Mutant> mutants;
  walkRegions(block.body, [&](Region &region) {
    for (Op *op : region) {
      const std::optional<Opcode> opcode = opcodeOf(*op);
      if (opcode == Opcode::Barrier)
        mutants.push_back({"barrier", {numberOf(op)}});
      if (opcode == Opcode::WaitGroup)
        mutants.push_back({"cross-core wait", {numberOf(op)}});
      if (opcode != Opcode::WaitFlag)
        continue;
      mutants.push_back({"wait", {numberOf(op)}});
      if (Op *set = setBeside(region, op))
        mutants.push_back({"wait and set", {numberOf(op), numberOf(set)}});
    }
  });
  return mutants;
}

/// Takes instructions out of a block for as long as it lives.
class Cut {
public:
  Cut(Function &block, const Deletion &deletion) {
    const std::vector<Op *> all = instructionsOf(block);
    walkRegions(block.body, [&](Region &region) {
      saved.emplace_back(&region, region);
      for (size_t number : deletion)
        std::erase(region, all[number]);
    });
  }
  ~Cut() {
    for (auto &[region, ops] : saved)
      *region = std::move(ops);
  }

private:
  std::vector<std::pair<Region *, Region>> saved;
};

class Experiment {
public:
  explicit Experiment(const Subject &subject)
      : options{.input = Root + subject.path,
                .defines = subject.defines,
                .includeDirs = {Root + "examples/cmake/include"}},
        compilation(readInput(options.input), options, context) {
    compilation.lower(std::nullopt);
    // These throw if the checker or the simulator objects to the program as it is.
    const Module module = compilation.buildModule();
    mutated = code = isa::decode(module.code);
    LaunchOptions launch{.outputs = {"/dev/null"}, .randomInputs = true};
    const std::filesystem::path path = options.input;
    if (const auto inputs = path.parent_path() / "inputs" / path.stem().concat(".safetensors");
        exists(inputs))
      launch.inputs = {inputs};
    for (const auto &[kernel, scalars] : subject.kernels) {
      launch.kernel = kernel;
      launch.scalars = subject.scalars;
      llvm::append_range(launch.scalars, scalars);
      llvm::append_range(samples, takeSamples(module, launch));
    }
  }

  void mutateEachBlock(std::map<std::string, Counts> &counts) {
    for (size_t index = 0; index < code.blocks.size(); ++index) {
      const bool isHalf = mixedTaskOf(index) && code.blocks[index].core == CoreKind::Vector;
      std::vector<const Sample *> own;
      std::vector<Oracle> oracles;
      for (const Sample &sample : samples) {
        if (!llvm::is_contained(code.tasks[sample.task].blocks, index))
          continue;
        own.push_back(&sample);
        for (int half = 0; half < (isHalf ? isa::HalvesPerGroup : 1); ++half)
          REQUIRE(!oracles.emplace_back(code, sample, isHalf ? std::optional(half) : std::nullopt).needs({}));
        REQUIRE(!simulatorReports(code, sample));
      }
      // A block that these sizes never call, such as a task for long inputs, has no run to judge it by.
      if (own.empty())
        continue;
      for (const Mutant &mutant : mutantsOf(blockAt(index)))
        judge(index, mutant, own, oracles, counts[mutant.kind]);
    }
  }

  /// Gives how many mixed tasks ran. With the flag gone from both sides the counts agree, and only a race is
  /// left.
  int dropEachStoresDoneFlag() {
    int count = 0;
    for (const Sample &sample : samples) {
      if (!code.tasks[sample.task].isMixed() || sample.begin > 0)
        continue;
      isa::Program mutant = code;
      std::deque<Cut> cuts;
      for (size_t index : code.tasks[sample.task].blocks) {
        Deletion deletion;
        for (const auto [number, op] : llvm::enumerate(instructionsOf(blockAt(index))))
          if (isCrossCoreFlag(*op) && Instruction(op).args()[0] == 1)
            deletion.insert(number);
        cuts.emplace_back(blockAt(index), deletion);
        erase(mutant.blocks[index], deletion);
      }
      CHECK_THROWS_WITH(checkMixedTask(compilation.program().tasks[sample.task], machine),
                        Catch::Contains("no cross-core flag orders"));
      CHECK(simulatorReports(mutant, sample));
      ++count;
    }
    return count;
  }

private:
  Function &blockAt(size_t index) const { return *compilation.program().blocks[index]; }

  /// The mixed task that a block is a side of, if any.
  const Task *mixedTaskOf(size_t index) const {
    for (const Task &task : compilation.program().tasks)
      if (task.isMixed() && llvm::is_contained(task.blocks, &blockAt(index)))
        return &task;
    return nullptr;
  }

  bool checkerRefuses(size_t index, const Deletion &deletion) const {
    const Cut cut(blockAt(index), deletion);
    try {
      checkBlock(blockAt(index), machine);
      if (const Task *task = mixedTaskOf(index))
        checkMixedTask(*task, machine);
      return false;
    } catch (const Error &error) {
      REQUIRE(error.diagnostic().code == ErrorCode::IllegalBlock);
      return true;
    }
  }

  void judge(size_t index, const Mutant &mutant, llvm::ArrayRef<const Sample *> own,
             llvm::ArrayRef<Oracle> oracles, Counts &counts) {
    const Deletion &deletion = mutant.deletion;
    const std::string name = llvm::formatv("{0} at instruction {1} of {2} in {3}", mutant.kind,
                                           *deletion.rbegin(), code.blocks[index].name, options.input);
    INFO(name);
    const bool runs = llvm::any_of(oracles, [&](const Oracle &each) { return each.runs(*deletion.begin()); });
    const bool isNecessary =
        runs && llvm::any_of(oracles, [&](const Oracle &each) { return each.needs(deletion); });
    const bool isRefused = checkerRefuses(index, deletion);
    CHECK((isRefused || !isNecessary));
    if (runs) {
      erase(mutated.blocks[index], deletion);
      CHECK(llvm::any_of(own, [&](const Sample *each) { return simulatorReports(mutated, *each); }) ==
            isNecessary);
      mutated.blocks[index].body = code.blocks[index].body;
    }
    ++counts.mutants;
    ++(isNecessary ? counts.necessary : !isRefused ? counts.spare : runs ? counts.onlyProven : counts.notRun);
    if (!isNecessary && std::getenv("PTOC_SHOW_MUTANTS"))
      std::cout << (!isRefused ? "spare: " : runs ? "harmless here: " : "not run: ") << name << "\n";
  }

  CollectingContext context;
  const CompileOptions options;
  Compilation compilation;
  const isa::Machine &machine = isa::machineFor(TargetKind::A2A3);
  isa::Program code, mutated;
  std::vector<Sample> samples;
};

} // namespace

TEST_CASE("the checker and the simulator catch the loss of each necessary wait and barrier") {
  std::map<std::string, Counts> counts;
  int mixedTasks = 0;
  for (const Subject &subject : Subjects) {
    INFO(subject.path);
    Experiment experiment(subject);
    experiment.mutateEachBlock(counts);
    mixedTasks += experiment.dropEachStoresDoneFlag();
  }
  CHECK(mixedTasks >= 2);
  REQUIRE(counts.size() == 4);
  for (const auto &[kind, count] : counts) {
    INFO(kind);
    CHECK(count.necessary > count.mutants / 2);
    if (std::getenv("PTOC_SHOW_MUTANTS"))
      std::cout << kind << ": " << count.mutants << " deleted, " << count.necessary << " necessary, "
                << count.notRun << " refused and not run, " << count.onlyProven
                << " refused but harmless here, " << count.spare << " spare\n";
  }
}
