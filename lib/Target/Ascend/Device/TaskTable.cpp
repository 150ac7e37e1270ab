#include "Target/Ascend/Device/TaskTable.h"

#include "Target/Ascend/Isa/Dealer.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace ptoc::vendor {
namespace {

using namespace ptoc_table;

int64_t reportWordsFor(const isa::Program &program) {
  int64_t values = 0;
  for (const isa::Block &block : program.blocks)
    for (const isa::Check *check : isa::checksOf(block))
      values = std::max(values, std::ssize(check->arguments));
  return roundUp(Values + values, LineWords);
}

/// The cores write the offsets in their reports, so those are not trusted.
int64_t wordAt(std::span<const int64_t> words, int64_t offset) {
  if (offset < 0 || offset >= std::ssize(words))
    throw Error(ErrorCode::DeviceUnavailable, "a core's report is damaged");
  return words[offset];
}

Task taskAt(std::span<const int64_t> words, int64_t offset) {
  return {wordAt(words, offset), wordAt(words, offset + 1), wordAt(words, offset + 2),
          wordAt(words, offset + 3)};
}

} // namespace

TaskTable::TaskTable(const isa::Program &program, int cubeCores)
    : program(program), cubeCores(cubeCores), reportWords(reportWordsFor(program)),
      tasksOfCore(cubeCores * (1 + VectorsPerCube)) {
  for (const TaskInfo &task : program.tasks)
    effects.push_back(isa::effectsOf(program, task));
}

void TaskTable::planWaveStarts(std::span<const Wave> waves) {
  waveStarts.assign(waves.size(), {});
  hasChecks = false;
  std::set<const std::byte *> written;
  for (size_t wave = 0; wave < waves.size(); ++wave) {
    bool canFail = false;
    for (const Dispatch &dispatch : waves[wave]) {
      canFail |= effects[dispatch.task].canFail;
      for (uint32_t buffer : effects[dispatch.task].readAsScalars)
        waveStarts[wave].dropsCache |= written.contains(dispatch.buffers[buffer]);
    }
    for (const Dispatch &dispatch : waves[wave])
      for (uint32_t buffer : effects[dispatch.task].stored)
        written.insert(dispatch.buffers[buffer]);
    hasChecks |= canFail;
    if (canFail && wave + 1 < waves.size())
      waveStarts[wave + 1].alarm = addAlarm();
  }
}

int64_t TaskTable::addAlarm() {
  const int64_t offset = roundUp(std::ssize(table), LineWords);
  table.resize(offset + ceilDiv(cubeCores * VectorsPerCube, isa::ScalarLineBytes) * LineWords);
  return offset;
}

int64_t TaskTable::addClosingAlarm() {
  const int64_t offset = addAlarm();
  table[offsetof(Header, closingAlarm) / sizeof(int64_t)] = offset;
  return offset;
}

void TaskTable::setOpeningAlarm(int64_t offset) {
  table[offsetof(Header, openingAlarm) / sizeof(int64_t)] = offset;
}

void TaskTable::fill(std::span<const Wave> waves) {
  table.assign(reportsEnd(), 0);
  planWaveStarts(waves);
  Header header{.waves = std::ssize(waves),
                .cubeCores = cubeCores,
                .reportWords = reportWords,
                .waveStarts = std::ssize(table)};
  for (const WaveStart &start : waveStarts)
    table.insert(table.end(), {start.dropsCache, start.alarm});
  header.starts = std::ssize(table);
  table.resize(table.size() + tasksOfCore.size() + 1);
  std::memcpy(table.data(), &header, sizeof header);

  dealt = 0;
  for (int64_t wave = 0; wave < header.waves; ++wave) {
    isa::Dealer dealer(cubeCores, cubeCores * static_cast<int>(VectorsPerCube));
    for (const Dispatch &dispatch : waves[wave]) {
      const int halves = program.tasks[dispatch.task].isMixed() ? isa::HalvesPerGroup : 0;
      std::array<int64_t, 1 + isa::HalvesPerGroup> calls{};
      for (int member = 0; member <= halves; ++member)
        calls[member] = addCall(dispatch, member);
      dealer.deal(program.blockOf(dispatch.task).core, dispatch.gridSize, [&](isa::Share share) {
        tasksOfCore[share.core].push_back({wave, calls[0], share.begin, share.end});
        for (int half = 0; half < halves; ++half)
          tasksOfCore[dealer.halfOf(share, half).core].push_back(
              {wave, calls[1 + half], share.begin, share.end});
        dealt += 1 + halves;
      });
    }
  }

  int64_t start = header.starts;
  for (std::vector<Task> &tasks : tasksOfCore) {
    table[start++] = std::ssize(table);
    for (const Task &task : tasks)
      table.insert(table.end(), {task.wave, task.call, task.begin, task.end});
    tasks.clear();
  }
  table[start] = std::ssize(table);
}

int64_t TaskTable::addCall(const Dispatch &dispatch, int member) {
  const int64_t offset = std::ssize(table);
  table.push_back(program.tasks[dispatch.task].blockOf(member));
  for (std::byte *buffer : dispatch.buffers)
    table.push_back(reinterpret_cast<intptr_t>(buffer));
  table.insert(table.end(), dispatch.scalars.begin(), dispatch.scalars.end());
  if (member > 0)
    table.push_back(member - 1);
  return offset;
}

void TaskTable::checkReports(std::span<const int64_t> copy) const {
  const auto placeOf = [&](const int64_t *report) {
    const Task task = taskAt(copy, report[FailedTask]);
    return std::pair(task.call, task.begin);
  };
  const int64_t *first = nullptr;
  for (int64_t core = 0; core < std::ssize(tasksOfCore); ++core) {
    const int64_t *report = &copy[LineWords + core * reportWords];
    if (report[Outcome] == Finished)
      continue;
    // The launch syntax has no way to say that the device refused the kernel.
    if (report[Outcome] != CheckFailed)
      throw Error(
          {.code = ErrorCode::DeviceUnavailable,
           .message = "the kernel did not run on core " + std::to_string(core) + " of " +
                      std::to_string(tasksOfCore.size()),
           .fix = "check that the device is one for --target=" + std::string(nameOf(program.target))});
    if (!first || placeOf(report) < placeOf(first))
      first = report;
  }
  if (first)
    throw failureIn(first, copy);
}

bool TaskTable::hasFailedCheck(std::span<const int64_t> copy) const {
  for (int64_t report = LineWords; report < reportsEnd(); report += reportWords)
    if (copy[report + Outcome] == CheckFailed)
      return true;
  return false;
}

void TaskTable::clearReports(std::span<int64_t> copy) const {
  std::ranges::fill(copy.first(reportsEnd()).subspan(LineWords), 0);
}

Error TaskTable::failureIn(const int64_t *report, std::span<const int64_t> copy) const {
  const isa::Block &block = program.blocks.at(wordAt(copy, taskAt(copy, report[FailedTask]).call));
  const isa::Check &check = *isa::checksOf(block).at(report[FailedCheck]);
  std::vector<int64_t> registers(block.registers.size());
  for (size_t i = 0; i < check.arguments.size(); ++i)
    registers[check.arguments[i]] = report[Values + i];
  return control::failureOf(check, block.registers, registers.data());
}

} // namespace ptoc::vendor
