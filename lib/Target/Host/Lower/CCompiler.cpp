#include "Target/Host/Lower/CCompiler.h"

#include "Support/TemporaryFolder.h"
#include "Target/Host/Lower/Code.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Threading.h"

namespace ptoc::host {
namespace {

/// Blocks share a compiler run until their text is this long. The split must not depend on the machine, or
/// the module's bytes would.
constexpr size_t UnitBytes = 12 << 10;
constexpr size_t MostUnits = 16;
constexpr size_t LongestReport = 2000;
/// The status that LLVM gives a command that could not be started.
constexpr int NotStarted = -1;

using Arguments = std::vector<std::string>;

std::string compilerCommand() {
  const char *chosen = std::getenv("CC");
  return chosen && *chosen ? chosen : "cc";
}

[[noreturn]] void reportFailure(int status, const std::string &output) {
  Diagnostic diagnostic{ErrorCode::ToolFailed,
                        text(status == NotStarted
                                 ? "the host target needs a C compiler, but '{0}' cannot be run"
                                 : "the C compiler '{0}' failed",
                             compilerCommand())};
  if (!output.empty())
    diagnostic.notes.push_back(
        {{}, "it said:\n" + llvm::StringRef(output).take_front(LongestReport).rtrim().str()});
  diagnostic.fix = "install GCC 12 or Clang 14 or later, and name it in CC if it is not 'cc'; for another "
                   "machine's --cpu, CC must be a cross compiler";
  throw Error(diagnostic);
}

/// Runs the compiler once for each job, one at a time on each core.
void runCompiler(const std::vector<Arguments> &jobs, const TemporaryFolder &folder) {
  // As in a Makefile, CC may hold several words.
  const std::string script = compilerCommand() + " \"$@\"";
  const auto logName = [](size_t job) { return text("log{0}", job); };
  const size_t cores = llvm::hardware_concurrency().compute_thread_count();
  std::vector<llvm::sys::ProcessInfo> processes;
  std::vector<int> statuses;
  while (statuses.size() < jobs.size()) {
    if (processes.size() == jobs.size() || processes.size() == statuses.size() + cores) {
      const llvm::sys::ProcessInfo &oldest = processes[statuses.size()];
      statuses.push_back(oldest.Pid ? llvm::sys::Wait(oldest, std::nullopt).ReturnCode : NotStarted);
      continue;
    }
    std::vector<llvm::StringRef> command = {"sh", "-c", script, "sh"};
    llvm::append_range(command, jobs[processes.size()]);
    const std::string log = folder.write(logName(processes.size()), "");
    processes.push_back(llvm::sys::ExecuteNoWait("/bin/sh", command, std::nullopt, {"", log, log}));
  }
  for (const auto [job, status] : llvm::enumerate(statuses))
    if (status != 0)
      reportFailure(status, folder.read(logName(job)));
}

/// Writes the sources, and returns the files to compile.
std::vector<std::string> writeUnits(const Sources &sources, const TemporaryFolder &folder) {
  std::vector<std::string> units;
  for (const SourceFile &file : sources.support)
    if (std::string path = folder.write(file.name, file.text); path.ends_with(".c"))
      units.push_back(std::move(path));

  size_t total = 0;
  for (const SourceFile &block : sources.blocks)
    total += block.text.size();
  const size_t share = total / std::clamp<size_t>(total / UnitBytes, 1, MostUnits);
  std::string unit;
  for (const SourceFile &block : sources.blocks) {
    unit += block.text;
    if (unit.size() >= share || &block == &sources.blocks.back())
      units.push_back(folder.write(text("unit{0}.c", units.size()), std::exchange(unit, {})));
  }
  return units;
}

} // namespace

std::vector<std::string> compilerFlags(const CpuLevel &cpu) {
  return {text("-march={0}", cpu.architecture), "-std=gnu11", "-O2",
          // These cost compile time, and gain little on code that is already vectorised.
          "-fno-tree-vectorize", "-fno-tree-vrp", "-fno-gcse", "-fno-schedule-insns2",
          // The support headers rely on these three.
          "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-ffreestanding", "-fno-stack-protector",
          "-fPIC", "-fvisibility=hidden", "-w", "-Wno-psabi"};
}

std::string buildSharedObject(const Sources &sources, const CpuLevel &cpu) {
  const TemporaryFolder folder;
  const auto job = [&](const Arguments &rest) {
    Arguments arguments = compilerFlags(cpu);
    arguments.emplace_back("-pipe");
    llvm::append_range(arguments, rest);
    return arguments;
  };
  std::vector<std::string> inputs = writeUnits(sources, folder);
  if (inputs.size() > 1) {
    std::vector<Arguments> jobs;
    for (std::string &input : inputs) {
      jobs.push_back(job({"-c", input, "-o", input + ".o"}));
      input += ".o";
    }
    runCompiler(jobs, folder);
  }
  Arguments link = job({"-shared", "-nostdlib", "-s", "-o", folder.path("module.so")});
  llvm::append_range(link, inputs);
  runCompiler({link}, folder);
  if (!llvm::sys::fs::exists(folder.path("module.so")))
    reportFailure(0, "");
  return folder.read("module.so");
}

} // namespace ptoc::host
