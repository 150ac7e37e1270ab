#include "Runtime/CApi/Binding.h"
#include "Runtime/Device/StopCheck.h"
#include "Runtime/Schedule/Workspace.h"
#include "Support/Ranks.h"
#include "Tools/Profile/Profiler.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sstream>

using namespace ptoc;
using namespace ptoc::capi;

namespace {

constexpr int64_t Alignment = runtime::Workspace::Alignment;

void require(bool holds, const char *problem) {
  if (!holds)
    throw Error(ErrorCode::BadArgument, problem);
}

/// The caller's struct may be an older, shorter one or a newer, longer one.
ptoc_launch_options readOptions(const ptoc_launch_options *given) {
  ptoc_launch_options options{};
  if (!given)
    return options;
  require(given->struct_size >= sizeof given->struct_size, "options->struct_size is not set");
  const std::string_view bytes(reinterpret_cast<const char *>(given), given->struct_size);
  require(bytes.find_first_not_of('\0', sizeof options) == std::string_view::npos,
          "options sets a field that needs a newer runtime");
  std::memcpy(&options, given, std::min(given->struct_size, sizeof options));
  return options;
}

void printToStandardOutput(void *, const char *text, size_t size) {
  if (std::fwrite(text, 1, size, stdout) != size || std::fflush(stdout) != 0)
    throw Error(ErrorCode::FileAccess,
                std::string("cannot write to standard output: ") + std::strerror(errno));
}

LentMemory aligned(const Placement &workspace) {
  const auto skipped = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(workspace.data) % Alignment);
  return {workspace.data + skipped, std::max<int64_t>(workspace.bytes - skipped, 0)};
}

LaunchSettings settingsOf(const ptoc_launch_options &options) {
  require(options.stitch_max >= 0 && options.stitch_max <= LargestStitchMax,
          "options->stitch_max must be from 1 to 1024, or 0 for the default");
  require(options.threads >= 0 && options.threads <= MaxThreads,
          "options->threads must be from 1 to 1024, or 0 for the default");
  require(options.max_workspace_bytes >= 0, "options->max_workspace_bytes is negative");
  require((options.flags & ~uint64_t{PTOC_LAUNCH_NO_CHECK | PTOC_LAUNCH_NO_PRINT | PTOC_LAUNCH_ESTIMATE}) ==
              0,
          "options->flags needs a newer runtime");
  LaunchSettings settings;
  if (options.stitch_max)
    settings.stitchMax = options.stitch_max;
  if (options.max_workspace_bytes)
    settings.maxWorkspaceBytes = options.max_workspace_bytes;
  settings.device = {static_cast<unsigned>(options.threads), options.seed,
                     !(options.flags & PTOC_LAUNCH_NO_CHECK), (options.flags & PTOC_LAUNCH_ESTIMATE) != 0};
  if (!(options.flags & PTOC_LAUNCH_NO_PRINT))
    settings.print = [print = options.print ? options.print : printToStandardOutput,
                      context = options.print_context](std::string_view text) {
      print(context, std::string(text).c_str(), text.size());
    };
  return settings;
}

LaunchStats launchProfiled(const Binding &binding, LaunchSettings settings,
                           const ptoc_launch_options &options) {
  const Compiled &kernel = binding.kernel();
  profile::Profiler profiler(&kernel.runtime.module(), kernel.index, options.trace_path != nullptr,
                             "a profile");
  std::optional<OutputFile> trace;
  if (options.trace_path)
    trace.emplace(options.trace_path);
  profiler.beginLaunch(settings);
  LaunchStats stats = kernel.runtime.launch(kernel.index, binding.arguments(), settings);
  profiler.endLaunch(stats, std::chrono::steady_clock::now());
  if (trace) {
    profiler.writeTrace(*trace);
    trace->commit();
  }
  if (options.profile) {
    std::ostringstream report;
    profiler.printReport(report);
    const std::string text = report.str();
    options.profile(options.profile_context, text.c_str(), text.size());
  }
  return stats;
}

void writeStats(const LaunchStats &stats, ptoc_launch_stats *out) {
  const ptoc_launch_stats all = {.struct_size = out->struct_size,
                                 .tasks = stats.device.tasks,
                                 .calls = stats.calls,
                                 .waves = stats.waves,
                                 .batches = stats.batches,
                                 .workspace_bytes = stats.workspaceBytes,
                                 .blocks = stats.blocks,
                                 .cycles = stats.device.cycles.value_or(0),
                                 .microseconds = stats.device.microseconds.value_or(0)};
  std::memset(out, 0, all.struct_size);
  std::memcpy(out, &all, std::min(all.struct_size, sizeof all));
}

void launch(const ptoc_kernel &kernel, const ptoc_argument *arguments, size_t count,
            const ptoc_launch_options &given, StopCheck *stop, ptoc_launch_stats *out_stats) {
  LaunchSettings settings = settingsOf(given);
  settings.device.stop = stop;
  require(!out_stats || out_stats->struct_size >= sizeof out_stats->struct_size,
          "out_stats->struct_size is not set");
  Binding binding(kernel, arguments, count, settings.device.estimate);
  if (settings.device.estimate) {
    binding.bindForEstimate();
  } else {
    binding.bindForLaunch();
    settings.device.constants = binding.constants();
    std::optional<int> card = binding.card();
    if (given.workspace) {
      const Placement workspace = binding.checkWorkspace(*given.workspace);
      settings.workspace = aligned(workspace);
      card = workspace.card;
    }
    settings.device.queue = {card, card ? given.stream : nullptr};
  }
  const Compiled &chosen = binding.kernel();
  const LaunchStats stats = given.profile || given.trace_path
                                ? launchProfiled(binding, settings, given)
                                : chosen.runtime.launch(chosen.index, binding.arguments(), settings);
  if (out_stats)
    writeStats(stats, out_stats);
}

bool usesRanks(const ptoc_kernel &kernel) {
  return std::ranges::any_of(kernel.versions, [](const Compiled *version) {
    return version->signature.find(WorldSizeName).has_value();
  });
}

/// Keeps a communicator for one launch.
class CommunicatorUse {
public:
  CommunicatorUse(ranks::Communicator &ranks, StopCheck *stop) : ranks(ranks) {
    require(!ranks.isInUse.exchange(true), "another launch is using the communicator");
    ranks.stop = stop;
  }
  CommunicatorUse(const CommunicatorUse &) = delete;
  CommunicatorUse &operator=(const CommunicatorUse &) = delete;
  ~CommunicatorUse() {
    ranks.stop = nullptr;
    ranks.isInUse = false;
  }

private:
  ranks::Communicator &ranks;
};

} // namespace

ptoc_status ptoc_kernel_infer_shape(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                    size_t argument_count, const char *parameter, int64_t *out_shape) {
  return guarded([&] {
    Binding binding(*nonNull(kernel, "kernel"), arguments, argument_count, /*infersOutputs=*/true);
    std::ranges::copy(binding.inferShape(parameter), nonNull(out_shape, "out_shape"));
  });
}

ptoc_status ptoc_kernel_workspace_bytes(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                        size_t argument_count, const ptoc_launch_options *options,
                                        int64_t *out_bytes) {
  return guarded([&] {
    const LaunchSettings settings = settingsOf(readOptions(options));
    Binding binding(*nonNull(kernel, "kernel"), arguments, argument_count, /*infersOutputs=*/true);
    binding.bindForMeasuring();
    const Compiled &chosen = binding.kernel();
    const int64_t bytes = chosen.runtime.measureWorkspace(chosen.index, binding.arguments(), settings);
    *nonNull(out_bytes, "out_bytes") = bytes > 0 ? bytes + Alignment : 0; // Its start need not be aligned.
  });
}

ptoc_status ptoc_kernel_launch(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                               size_t argument_count, const ptoc_launch_options *options,
                               ptoc_launch_stats *out_stats) {
  return guarded([&] {
    nonNull(kernel, "kernel");
    const ptoc_launch_options given = readOptions(options);
    std::optional<StopCheck> stop;
    if (given.should_stop)
      stop.emplace(given.should_stop, given.stop_context);
    const auto run = [&] {
      launch(*kernel, arguments, argument_count, given, stop ? &*stop : nullptr, out_stats);
    };
    ranks::Communicator *ranks = communicatorAmong(arguments, argument_count);
    if (!ranks || !usesRanks(*kernel))
      return run();
    const CommunicatorUse use(*ranks, stop ? &*stop : nullptr);
    // A bad argument on this rank must not leave the others waiting.
    ranks->guard(ranks::endOfKernel(kernel->signature.name), run);
  });
}
