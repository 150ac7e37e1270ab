// Plays the dispatcher's part on the built-in simulator: reads a task table, runs its calls, and writes the
// reports. The simulator needs the kernels' instructions. Those come from the module in the folder
// STAND_IN_MODULES that the library's sources were emitted from.
#include "Runtime/Module/Module.h"
#include "Support/InputFile.h"
#include "Target/Ascend/Emit/EmitCpp.h"
#include "Target/Ascend/Isa/ptoc_table.hpp"
#include "Target/Ascend/Simulator/Simulator.h"

#include <cassert>
#include <filesystem>
#include <map>

extern "C" size_t standInBytesFrom(const void *start);

namespace {

using namespace ptoc;
using namespace ptoc_table;

std::string sourcesOf(const DeviceCode &code) {
  std::vector<SourceFile> files = isa::emitCpp(isa::decode(code));
  std::ranges::sort(files, {}, &SourceFile::name);
  std::string text;
  for (const SourceFile &file : files)
    text += file.name.ends_with(".cpp") ? file.text : "";
  return text;
}

DeviceCode findCode(std::string_view sources) {
  const char *folder = std::getenv("STAND_IN_MODULES");
  assert(folder);
  for (const auto &entry : std::filesystem::directory_iterator(folder)) {
    InputFile file(entry.path());
    const std::string bytes = file.read(0, file.size());
    const size_t start = bytes.find("\x89PTOM"); // An entry of Python's cache starts with its warnings.
    if (start == std::string::npos)
      continue;
    Module module = decodeModule(std::string_view(bytes).substr(start));
    std::vector<Module> all = module.layouts.value_or(std::vector<Module>());
    all.push_back(std::move(module));
    for (const Module &each : all)
      if (sourcesOf(each.code) == sources)
        return each.code;
  }
  compilerBug("no module has these sources");
}

/// The numbers that `message` has in the holes of `pattern`, if it fits that.
std::optional<std::vector<int64_t>> holesOf(std::string_view pattern, const std::string &message) {
  std::vector<int64_t> numbers;
  for (const char *next = message.c_str();; pattern.remove_prefix(2)) {
    const std::string_view text = pattern.substr(0, pattern.find("{}"));
    if (!std::string_view(next).starts_with(text))
      return std::nullopt;
    pattern.remove_prefix(text.size());
    if (pattern.empty())
      return numbers;
    char *end = nullptr;
    numbers.push_back(std::strtoll(next + text.size(), &end, 10));
    next = end;
  }
}

class Cores {
public:
  explicit Cores(const DeviceCode &code) : program(isa::decode(code)), simulator(createSimulator(code)) {
    simulator->beginLaunch({.threads = 1, .checkHazards = false});
  }

  void run(int64_t *words) {
    table = words;
    const Header &header = *reinterpret_cast<const Header *>(table);
    const int64_t cores = header.cubeCores * (1 + VectorsPerCube);
    for (int64_t core = 0; core < cores; ++core)
      reportOf(core)[Outcome] = Finished;
    bool hasFailed = header.openingAlarm != 0 && table[header.openingAlarm] != 0;
    for (const auto &[place, call] : callsOf(header, cores))
      hasFailed = hasFailed || !passes(place.second, call);
    if (hasFailed && header.closingAlarm != 0)
      table[header.closingAlarm] = 1;
  }

private:
  struct Call {
    int64_t trips = 0, core = 0, task = 0;
  };

  int64_t *reportOf(int64_t core) const {
    return table + LineWords + core * reinterpret_cast<const Header *>(table)->reportWords;
  }

  /// By wave and offset.
  std::map<std::pair<int64_t, int64_t>, Call> callsOf(const Header &header, int64_t cores) const {
    std::map<std::pair<int64_t, int64_t>, Call> calls;
    for (int64_t core = 0; core < cores; ++core)
      for (int64_t at = table[header.starts + core]; at < table[header.starts + core + 1];
           at += sizeof(Task) / sizeof(int64_t)) {
        const Task &task = *reinterpret_cast<const Task *>(table + at);
        Call &call = calls[{task.wave, task.call}];
        call = {std::max(call.trips, task.end), core, at};
      }
    return calls;
  }

  bool passes(int64_t offset, const Call &call) {
    const auto task = std::ranges::find(program.tasks, table[offset], &TaskInfo::cubeSide);
    if (task == program.tasks.end()) // A vector side runs with its cube side.
      return true;
    const isa::Block &block = program.blocks[table[offset]];
    const std::span buffers(reinterpret_cast<std::byte *const *>(table + offset + 1), block.buffers.size());
    std::vector<int64_t> sizes(buffers.size());
    std::ranges::transform(buffers, sizes.begin(), standInBytesFrom);
    const Dispatch dispatch{static_cast<uint32_t>(task - program.tasks.begin()),
                            call.trips,
                            buffers,
                            sizes,
                            {table + offset + 1 + buffers.size(), block.scalars.size()}};
    const Wave wave(&dispatch, 1);
    try {
      simulator->runBatch({&wave, 1});
      return true;
    } catch (const Error &error) {
      if (!report(block, call, error.diagnostic()))
        throw;
      return false;
    }
  }

  bool report(const isa::Block &block, const Call &call, const Diagnostic &failure) const {
    const std::vector<const isa::Check *> checks = isa::checksOf(block);
    for (size_t i = 0; i < checks.size(); ++i) {
      const std::optional<std::vector<int64_t>> values = holesOf(checks[i]->message, failure.message);
      if (!values || checks[i]->where.line != failure.where.line)
        continue;
      int64_t *words = reportOf(call.core);
      words[Outcome] = CheckFailed;
      words[FailedTask] = call.task;
      words[FailedCheck] = static_cast<int64_t>(i);
      std::ranges::copy(*values, words + Values);
      return true;
    }
    return false;
  }

  const isa::Program program;
  const std::unique_ptr<Device> simulator;
  int64_t *table = nullptr;
};

} // namespace

/// The stand-in for ACL runs one kernel at a time.
extern "C" __attribute__((visibility("default"))) void standInSimulate(const char *sources, int64_t *table) {
  static auto &known = *new std::map<std::string, Cores, std::less<>>; // A module may be released at exit.
  auto found = known.find(std::string_view(sources));
  if (found == known.end())
    found = known.try_emplace(sources, findCode(sources)).first;
  found->second.run(table);
}
