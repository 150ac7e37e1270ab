// The task table of one batch: what the runtime puts in GM and the dispatcher kernel reads.
// It is made of 64-bit words, and an offset counts words from its start. In order, it holds:
//   a Header;
//   a report for each core, which that core writes;
//   the alarms, of which each vector core writes one byte;
//   a WaveStart for each wave;
//   for each core the offset of its first Task, then the offset of the table's end;
//   the calls: a block's number, its buffers' addresses, then its scalars (an f32 as its bits);
//   the tasks, by core and then by wave.
// Modules carry launchers that were built with this layout, up to `Header::starts`. A change that they
// would notice needs another ptoc_launch_v.
#pragma once

#include <cstdint>

namespace ptoc_table {

/// A line of the scalar unit's cache. Two cores must not write to one.
constexpr int64_t LineWords = 8;

struct Header {
  int64_t waves;
  int64_t cubeCores;   ///< Numbered from 0. Twice as many vector cores follow.
  int64_t reportWords; ///< Whole lines. The first report is at `LineWords`.
  int64_t starts;      ///< The offset of the offsets.
  int64_t waveStarts;  ///< The offset of the first WaveStart.
  // For batches that are queued before the host has seen the last one's reports. Each is 0 or the offset of
  // an alarm, which may lie outside the table. Only a launcher that exports ptoc_chains_batches reads them.
  int64_t openingAlarm; ///< If it is raised, the batch runs no task.
  int64_t closingAlarm; ///< Is raised if that one was, or if a check fails.
};

/// What each core does between the barrier and its tasks of a wave. For the first wave it is nothing.
struct WaveStart {
  int64_t dropsCache; ///< The wave reads scalars from a buffer that an earlier wave wrote.
  /// Unless 0, the offset of an alarm: whole lines, with a byte for each vector core. A core sets its byte if
  /// one of its checks failed in the wave before, and then all cores stop here. Each wave has an alarm of its
  /// own, or a slow core could see a later failure and leave the others waiting at the next barrier.
  int64_t alarm;
};

constexpr int64_t VectorsPerCube = 2;

struct Task {
  int64_t wave;
  int64_t call; ///< An offset.
  int64_t begin, end;
};

/// The words of a report. From `Values` on, they are the arguments of a failed check's message.
enum ReportWord { Outcome, FailedTask, FailedCheck, Values };
enum Outcomes { NotRun, Finished, CheckFailed };

/// Starts the dispatcher on `cubeCores` groups of cores; returns 0, or an errno. `syncAddress` is what
/// rtGetC2cCtrlAddr gives, on A2/A3. On PTO-ISA's CPU simulator it returns when the batch is complete.
using Launch = int(int64_t *table, uint32_t cubeCores, uint64_t syncAddress, void *stream);

} // namespace ptoc_table
