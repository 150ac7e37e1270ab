#include "Target/Ascend/Simulator/Timeline.h"

#include <cctype>

namespace ptoc::sim {
namespace {

using namespace isa;

int64_t cyclesFor(int64_t bytes, double bytesPerCycle) {
  return static_cast<int64_t>(static_cast<double>(bytes) / bytesPerCycle);
}

} // namespace

Timeline::Timeline(const Machine &machine) : machine(machine), l2(machine) { reset(); }

void Timeline::reset() {
  l2.reset();
  totals = {};
  cores.assign(machine.cubeCores + machine.vectorCores, {});
}

int64_t Timeline::runCores(std::span<const Task> tasks, std::span<const TaskLog> logs) {
  for (const Task &task : tasks)
    cores[task.core].inWave = 0;
  transfers.clear();
  int64_t last = 0;
  for (size_t i = 0; i < tasks.size(); ++i) {
    // A mixed task starts when all its cores are free.
    size_t end = i + 1;
    while (tasks[i].member == 0 && end < tasks.size() && tasks[end].member != 0)
      ++end;
    CoreTimes &core = cores[tasks[i].core];
    for (size_t half = i + 1; half < end; ++half)
      core.inWave = std::max(core.inWave, cores[tasks[half].core].inWave);
    for (size_t half = i + 1; half < end; ++half)
      cores[tasks[half].core].inWave = core.inWave;
    core.inWave += machine.gmLatency; // The core fetches the task's arguments.
    for (const GmAccess &access : logs[i].accesses)
      transfers.push_back({core.inWave + access.time, &access, tasks[i].dispatch->buffers[access.buffer()]});
    if (logs[i].recorder)
      logs[i].recorder->place(core.inWave, logs[i].cycles, logs[i].busyCycles[static_cast<int>(Pipe::S)]);
    core.inWave += logs[i].cycles;
    last = std::max(last, core.inWave);
    for (int pipe = 0; pipe < PipeCount; ++pipe)
      core.busy[pipe] += logs[i].busyCycles[pipe];
  }
  return last;
}

int64_t Timeline::addHostCost(HostCost cost, int64_t amount) {
  const auto charge = [](int64_t &total, int64_t cycles) {
    total += cycles;
    return cycles;
  };
  switch (cost) {
  case HostCost::RoundTrip: return charge(totals.roundTrip, amount * machine.launchCycles);
  case HostCost::Calls: return charge(totals.call, amount * machine.hostCallCycles);
  case HostCost::Table: return charge(totals.table, cyclesFor(amount, machine.uploadBytesPerCycle));
  }
  return 0;
}

WaveCycles Timeline::addWave(std::span<const Task> tasks, std::span<const TaskLog> logs,
                             const ptoc_table::WaveStart *start) {
  int64_t before = start ? machine.barrierCycles : machine.launchCycles;
  if (start && start->alarm != 0)
    before += machine.gmLatency;
  if (start && start->dropsCache != 0)
    before += machine.barrierCycles;
  (start ? totals.barrier : totals.launch) += before;
  const int64_t coreCycles = runCores(tasks, logs);

  std::ranges::stable_sort(transfers, {}, &Transfer::time);
  int64_t l2Bytes = 0, gmBytes = 0;
  for (const auto &[time, access, buffer] : transfers) {
    const int64_t bytes = access->region.lines * access->region.lineBytes;
    (access->isWrite ? totals.bytesStored : totals.bytesLoaded) += bytes;
    l2Bytes += bytes;
    gmBytes += l2.access(buffer, access->region, access->isWrite);
  }
  totals.gmBytes += gmBytes;

  const int64_t l2Cycles = cyclesFor(l2Bytes, machine.l2BytesPerCycle);
  const int64_t gmCycles = cyclesFor(gmBytes, machine.gmBytesPerCycle);
  const int64_t cycles = std::max({coreCycles, l2Cycles, gmCycles});
  (cycles == coreCycles ? totals.coreBound : cycles == gmCycles ? totals.gmBound : totals.l2Bound) += cycles;
  return {before, coreCycles, l2Cycles, gmCycles};
}

void Timeline::report(DeviceStats &stats) const {
  stats.cycles = totals.launch + totals.roundTrip + totals.call + totals.table + totals.barrier +
                 totals.coreBound + totals.l2Bound + totals.gmBound;
  stats.microseconds = static_cast<double>(*stats.cycles) / machine.clockMHz;
  stats.counters = {
      {"launch_cycles", totals.launch},
      {"round_trips", totals.roundTrip / machine.launchCycles},
      {"round_trip_cycles", totals.roundTrip},
      {"call_cycles", totals.call},
      {"table_cycles", totals.table},
      {"barrier_cycles", totals.barrier},
      {"core_bound_cycles", totals.coreBound},
      {"l2_bound_cycles", totals.l2Bound},
      {"gm_bound_cycles", totals.gmBound},
      {"bytes_loaded", totals.bytesLoaded},
      {"bytes_stored", totals.bytesStored},
      {"gm_bytes", totals.gmBytes},
      {"l2_busy", cyclesFor(totals.bytesLoaded + totals.bytesStored, machine.l2BytesPerCycle)},
      {"gm_busy", cyclesFor(totals.gmBytes, machine.gmBytesPerCycle)},
  };
  for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector})
    reportPipes(kind, stats.counters);
}

void Timeline::reportPipes(CoreKind kind, std::vector<Counter> &counters) const {
  const auto ofKind =
      std::span(cores).subspan(kind == CoreKind::Cube ? 0 : machine.cubeCores, machine.cores(kind));
  for (int pipe = 0; pipe < PipeCount; ++pipe) {
    if (!hasPipe(kind, static_cast<Pipe>(pipe)))
      continue;
    int64_t most = 0, total = 0;
    for (const CoreTimes &core : ofKind) {
      most = std::max(most, core.busy[pipe]);
      total += core.busy[pipe];
    }
    std::string name = std::string(nameOf(kind)) + "_" + std::string(PipeNames[pipe]);
    std::ranges::transform(name, name.begin(), [](char c) { return std::tolower(c); });
    counters.push_back({name + "_busy_max", most});
    counters.push_back({name + "_busy_total", total});
  }
}

} // namespace ptoc::sim
