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

std::string readProduct(const std::string &name, const TemporaryFolder &folder) {
  if (!llvm::sys::fs::exists(folder.path(name)))
    reportFailure(0, "");
  return folder.read(name);
}

/// What is to be compiled.
std::vector<SourceFile> unitsOf(const Sources &sources) {
  std::vector<SourceFile> units;
  llvm::copy_if(sources.support, std::back_inserter(units),
                [](const SourceFile &file) { return file.name.ends_with(".c"); });

  size_t total = 0;
  for (const SourceFile &block : sources.blocks)
    total += block.text.size();
  const size_t share = total / std::clamp<size_t>(total / UnitBytes, 1, MostUnits);
  std::string unit;
  for (const SourceFile &block : sources.blocks) {
    unit += block.text;
    if (unit.size() >= share || &block == &sources.blocks.back())
      units.push_back({text("unit{0}.c", units.size()), std::exchange(unit, {})});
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

Arguments CCompiler::commandFor(const Arguments &files) const {
  Arguments arguments = compilerFlags(cpu);
  arguments.emplace_back("-pipe");
  llvm::append_range(arguments, files);
  return arguments;
}

Arguments CCompiler::compileApart(const std::vector<SourceFile> &units, const TemporaryFolder &folder) {
  std::vector<std::shared_future<std::string>> results;
  std::map<std::string, std::promise<std::string>> promised; // By the name of the object file.
  std::vector<Arguments> jobs;
  for (const std::lock_guard lock(mutex); const SourceFile &unit : units) {
    const auto [entry, isNew] = objects.try_emplace(unit.text);
    if (isNew) {
      entry->second = promised[unit.name + ".o"].get_future();
      jobs.push_back(commandFor({"-c", folder.path(unit.name), "-o", folder.path(unit.name + ".o")}));
    }
    results.push_back(entry->second);
  }
  try {
    runCompiler(jobs, folder);
    for (; !promised.empty(); promised.erase(promised.begin()))
      promised.begin()->second.set_value(readProduct(promised.begin()->first, folder));
  } catch (...) {
    for (auto &[name, promise] : promised)
      promise.set_exception(std::current_exception());
  }
  Arguments paths;
  for (const auto &[unit, result] : llvm::zip(units, results))
    paths.push_back(folder.write(unit.name + ".o", result.get()));
  return paths;
}

std::string CCompiler::buildSharedObject(const Sources &sources) {
  const TemporaryFolder folder;
  const std::vector<SourceFile> units = unitsOf(sources);
  for (const SourceFile &file : llvm::concat<const SourceFile>(sources.support, units))
    folder.write(file.name, file.text);
  Arguments link = commandFor({"-shared", "-nostdlib", "-s", "-o", folder.path("module.so")});
  llvm::append_range(link,
                     units.size() > 1 ? compileApart(units, folder) : Arguments{folder.path(units[0].name)});
  runCompiler({link}, folder);
  return readProduct("module.so", folder);
}

} // namespace ptoc::host
