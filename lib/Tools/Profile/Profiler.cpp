#include "Tools/Profile/Profiler.h"

#include "Tools/Profile/Report.h"
#include "Tools/Profile/Trace.h"

namespace ptoc::profile {
namespace {

/// Some tens of megabytes of JSON, which viewers open in seconds.
constexpr size_t MostSlices = 200'000;

const Module &requireTimes(const Module *module, const std::string &option) {
  const auto refuse = [&](const std::string &why, const char *fix) {
    return Error({.code = ErrorCode::BadUsage, .message = option + " " + why, .fix = fix});
  };
  if (!module)
    throw refuse("follows compiled blocks, and the reference interpreter has none",
                 "leave out --reference, or use --verify");
  const DeviceCode &code = module->code;
  if (code.target != TargetKind::Host && !isa::machineFor(code.target).isCalibrated)
    throw refuse("needs times, and " + std::string(nameOf(code.target)) + " has no cycle model",
                 "compile with --target=a2a3 for modelled times, or --target=host for measured ones");
  if (code.library)
    throw refuse("cannot see into the device " + std::string(nameOf(code.library->device)),
                 "add --device=sim for modelled times");
  return *module;
}

} // namespace

Profiler::Profiler(const Module *module, size_t kernel, bool keepsSlices, const std::string &option)
    : sites(std::make_unique<Sites>(requireTimes(module, option), kernel)),
      capacity(keepsSlices ? MostSlices : 0) {}

Profiler::~Profiler() = default;

void Profiler::setRank(int own, int count) {
  constexpr int SmallestShare = 50;
  rank = own;
  capacity /= std::min(count, SmallestShare);
}

Profiler::Time Profiler::beginLaunch(LaunchSettings &settings) {
  running.reset(); // Freeing the last recording is no part of this launch.
  running = (sites->module.code.target == TargetKind::Host ? createHostRecorder
                                                           : createModelRecorder)(*sites, capacity);
  settings.device.recorder = running.get();
  return running->startedAt;
}

void Profiler::endLaunch(const LaunchStats &stats, Time stop) {
  running->finish(stop);
  running->recording.stats = stats;
  ++launches;
  if (!kept || running->recording.time < kept->recording.time)
    kept = std::move(running);
}

void Profiler::abandonLaunch(const Diagnostic &hazard) {
  running->finish(Time::clock::now());
  running->recording.failure = hazard;
  kept = std::move(running);
}

void Profiler::printReport(std::ostream &out) const { profile::printReport(kept->recording, launches, out); }
void Profiler::writeTrace(OutputFile &file, std::span<const std::string> others) const {
  profile::writeTrace(kept->recording, file, rank, others);
}
std::string Profiler::traceEvents() const { return eventsOf(kept->recording, rank.value_or(0)); }
std::string Profiler::describeCoarsening() const { return profile::describeCoarsening(kept->recording); }

} // namespace ptoc::profile
