// The dispatcher: one launch runs a whole batch. Each core runs its own tasks of a wave, and then waits for
// all the others.
#pragma once

#include "ptoc_kernel.hpp"

#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)
namespace ptoc_kernel {

/// A call in the table.
struct Call {
  __gm__ const int64_t *words;

  AICORE int64_t block() const { return words[0]; }
  AICORE int64_t integer(int argument) const { return words[1 + argument]; }
  AICORE float real(int argument) const {
    return __builtin_bit_cast(float, static_cast<uint32_t>(integer(argument)));
  }
  template <class T>
  AICORE __gm__ T *buffer(int argument) const {
    return reinterpret_cast<__gm__ T *>(integer(argument));
  }
};

/// Defined by launcher.cpp.
AICORE inline void runBlock(Call call, int64_t begin, int64_t end, Report &report);

/// Writes back the scalar unit's whole cache, and empties it.
AICORE inline void dropCache(__gm__ int64_t *table) {
  dcci(static_cast<__gm__ void *>(table), cache_line_t::ENTIRE_DATA_CACHE);
  dsb(DSB_DDR);
}

/// Sets a vector core's byte of an alarm. It goes by DMA, as two scalar units must never write one line.
AICORE inline void raiseAlarm(__gm__ int64_t *alarm, int64_t vectorCore) {
#ifdef __DAV_VEC__
  VecTile<uint8_t, 1, 32, 1, 1> tile;
  TASSIGN(tile, 0);
  tile.SetValue(0, 1);
  set_flag(PIPE_S, PIPE_MTE3, EVENT_ID1);
  wait_flag(PIPE_S, PIPE_MTE3, EVENT_ID1);
  auto window = gmRows(reinterpret_cast<__gm__ uint8_t *>(alarm) + vectorCore, 1, 1, 1);
  TSTORE(window, tile);
  pipe_barrier(PIPE_ALL);
#endif
}

AICORE inline bool isRaised(__gm__ int64_t *alarm, int64_t vectorCores) {
  int64_t bits = 0;
  for (int64_t word = 0; word * static_cast<int64_t>(sizeof(int64_t)) < vectorCores; ++word) {
    if (word % ptoc_table::LineWords == 0) {
      dcci(static_cast<__gm__ void *>(alarm + word), cache_line_t::SINGLE_CACHE_LINE);
      dsb(DSB_DDR);
    }
    bits |= alarm[word];
  }
  return bits != 0;
}

/// A core whose check fails still finishes its wave, since other cores may be waiting for its part of a mixed
/// task. All cores then stop together, after the barrier.
template <class Barrier>
AICORE inline void runCore(__gm__ int64_t *table, int64_t core, Barrier &barrier) {
  using namespace ptoc_table;
  dropCache(table); // It may still hold the table and the tensors of the batch before.

  const auto *header = reinterpret_cast<__gm__ const Header *>(table);
  const auto *starts = reinterpret_cast<__gm__ const WaveStart *>(table + header->waveStarts);
  Report report{table + LineWords + core * header->reportWords};
  int64_t next = table[header->starts + core];
  const int64_t last = table[header->starts + core + 1];
  const bool isCancelled =
      header->openingAlarm != 0 && isRaised(table + header->openingAlarm, header->cubeCores * VectorsPerCube);
  for (int64_t wave = 0; !isCancelled && wave < header->waves; ++wave) {
    if (wave > 0) {
      const int64_t alarm = starts[wave].alarm;
      if (report.failed)
        raiseAlarm(table + alarm, core - header->cubeCores);
      barrier.arrive_and_wait();
      if (alarm != 0 && isRaised(table + alarm, header->cubeCores * VectorsPerCube))
        break;
      if (starts[wave].dropsCache != 0)
        dropCache(table);
    }
    for (; next < last; next += sizeof(Task) / sizeof(int64_t)) {
      const auto *task = reinterpret_cast<__gm__ const Task *>(table + next);
      if (task->wave != wave)
        break;
      report.task = next;
      runBlock(Call{table + task->call}, task->begin, task->end, report);
      // The next task takes over the memories on chip, and the barrier does not wait for stores.
      pipe_barrier(PIPE_ALL);
    }
  }

  if (header->closingAlarm != 0 && (isCancelled || report.failed))
    raiseAlarm(table + header->closingAlarm, core - header->cubeCores);
  report.words[Outcome] = report.failed ? CheckFailed : Finished;
  dropCache(table);
}

/// Among all cube and vector cores.
struct CoreBarrier {
  AICORE void arrive_and_wait() { SYNCALL<SyncCoreType::Mix>(); }
};

} // namespace ptoc_kernel
#endif

extern "C" __attribute__((visibility("default"))) ptoc_table::Launch ptoc_launch_v1;
#ifndef PTOC_EMULATED
extern "C" __attribute__((visibility("default"))) void ptoc_chains_batches() {}
#endif

#ifndef __CPU_SIM

extern "C" __global__ AICORE void ptoc_dispatch(__gm__ int64_t *table, uint64_t syncAddress) {
#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)
#ifdef PTO_NPU_ARCH_A2A3
  set_ffts_base_addr(syncAddress);
#endif
  // The instructions take these modes for granted, but a core keeps those of the kernel that ran before.
  set_atomic_none();
#if defined(PTO_NPU_ARCH_A2A3) && defined(__DAV_VEC__)
  set_mask_norm();
  set_vector_mask(-1, -1);
#endif
#ifdef __DAV_CUBE__
  const int64_t core = get_block_idx();
#else
  const int64_t core = get_block_num() + get_block_idx() * ptoc_table::VectorsPerCube + get_subblockid();
#endif
  ptoc_kernel::CoreBarrier barrier;
  ptoc_kernel::runCore(table, core, barrier);
#endif
}

#ifndef PTOC_EMULATED // The emulator starts the cores itself.
int ptoc_launch_v1(int64_t *table, uint32_t cubeCores, uint64_t syncAddress, void *stream) {
  ptoc_dispatch<<<cubeCores, nullptr, stream>>>(table, syncAddress);
  return 0;
}
#endif

#else

#include <barrier>
#include <latch>
#include <system_error>
#include <thread>

__attribute__((constructor)) static void chooseMemories() {
  pto::NPUMemoryModel::SetDefaultArch(pto::NPUArch::PTOC_ARCH);
}

// PTO-ISA's CPU simulator keeps a core's memories in its thread, and its SYNCALL does nothing.
int ptoc_launch_v1(int64_t *table, uint32_t cubeCores, uint64_t, void *) {
  const size_t cores = cubeCores * (1 + ptoc_table::VectorsPerCube);
  std::barrier<> barrier(cores);
  std::vector<ptoc_kernel::cpu_sim::Link> links(cores - cubeCores);
  // No core starts before all exist, since a mixed task would wait for a missing one for ever.
  std::latch decided(1);
  int failure = 0;
  const auto play = [&](size_t core) {
    namespace sim = ptoc_kernel::cpu_sim;
    constexpr size_t Halves = ptoc_table::VectorsPerCube;
    sim::isCube = core < cubeCores;
    sim::links =
        sim::isCube ? std::span(&links[core * Halves], Halves) : std::span(&links[core - cubeCores], 1);
    decided.wait();
    if (failure == 0)
      ptoc_kernel::runCore(table, core, barrier);
  };
  std::vector<std::jthread> threads;
  try {
    while (threads.size() < cores)
      threads.emplace_back(play, threads.size());
  } catch (const std::system_error &error) {
    failure = error.code().value();
  }
  decided.count_down();
  return failure;
}

#endif
