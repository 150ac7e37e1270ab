#include "Target/Ascend/Device/TaskTable.h"

#include "Target/Ascend/Isa/Dealer.h"
#include "Target/Ascend/Isa/Mixed.h"

#include <algorithm>
#include <cstring>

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

} // namespace

TaskTable::TaskTable(const isa::Program &program, int cubeCores)
    : program(program), isMixed(isa::findMixedTasks(program)), cubeCores(cubeCores),
      reportWords(reportWordsFor(program)), tasksOfCore(cubeCores * (1 + VectorsPerCube)) {}

void TaskTable::fill(std::span<const Wave> waves) {
  const Header header{std::ssize(waves), cubeCores, reportWords, startsOffset()};
  table.assign(header.starts + tasksOfCore.size() + 1, 0);
  std::memcpy(table.data(), &header, sizeof header);

  dealt = 0;
  for (int64_t wave = 0; wave < header.waves; ++wave) {
    isa::Dealer dealer(cubeCores, cubeCores * static_cast<int>(VectorsPerCube));
    for (const Dispatch &dispatch : waves[wave]) {
      const int64_t call = addCall(dispatch);
      std::vector<int64_t> laneCalls;
      for (int lane = 0; isMixed[dispatch.block] && lane < isa::LanesPerGroup; ++lane) {
        laneCalls.push_back(addCall(dispatch));
        ++table[laneCalls.back()]; // The vector side is the next block.
        table.push_back(lane);
      }
      dealer.deal(program.blocks[dispatch.block].core, dispatch.gridSize, [&](isa::Share share) {
        tasksOfCore[share.core].push_back({wave, call, share.begin, share.end});
        for (int lane = 0; lane < std::ssize(laneCalls); ++lane)
          tasksOfCore[dealer.laneOf(share, lane).core].push_back(
              {wave, laneCalls[lane], share.begin, share.end});
        dealt += 1 + std::ssize(laneCalls);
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

int64_t TaskTable::addCall(const Dispatch &dispatch) {
  const int64_t offset = std::ssize(table);
  table.push_back(dispatch.block);
  for (std::byte *buffer : dispatch.buffers)
    table.push_back(reinterpret_cast<intptr_t>(buffer));
  table.insert(table.end(), dispatch.scalars.begin(), dispatch.scalars.end());
  return offset;
}

Task TaskTable::taskAt(int64_t offset) const {
  return {table.at(offset), table.at(offset + 1), table.at(offset + 2), table.at(offset + 3)};
}

void TaskTable::checkReports() const {
  const auto placeOf = [&](const int64_t *report) {
    const Task task = taskAt(report[FailedTask]);
    return std::pair(task.call, task.begin);
  };
  const int64_t *first = nullptr;
  for (int64_t core = 0; core < std::ssize(tasksOfCore); ++core) {
    const int64_t *report = &table[LineWords + core * reportWords];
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
    throw failureIn(first);
}

Error TaskTable::failureIn(const int64_t *report) const {
  const isa::Block &block = program.blocks.at(table.at(taskAt(report[FailedTask]).call));
  const isa::Check &check = *isa::checksOf(block).at(report[FailedCheck]);
  std::vector<int64_t> registers(block.registers.size());
  for (size_t i = 0; i < check.arguments.size(); ++i)
    registers[check.arguments[i]] = report[Values + i];
  return control::failureOf(check, block.registers, registers.data());
}

} // namespace ptoc::vendor
