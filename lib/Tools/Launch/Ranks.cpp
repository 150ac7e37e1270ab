#include "Tools/Launch/Ranks.h"

#include "Runtime/Device/StopCheck.h"
#include "Runtime/Device/ThreadTeam.h"
#include "Runtime/Ranks/Blame.h"
#include "Runtime/Ranks/Engines.h"
#include "Support/Console.h"
#include "Tools/Launch/Numbers.h"

#include <algorithm>
#include <csignal>
#include <ostream>
#include <thread>

namespace ptoc::launch {
namespace {

constexpr std::string_view Placeholder = "{rank}";

/// Where a rank stands among those on its machine.
struct Seat {
  int number, count;
};

int numberFrom(const char *variable, int otherwise) {
  const char *text = std::getenv(variable);
  return text ? parseNumber<int>(text).value_or(otherwise) : otherwise;
}

bool mentionsRank(const LaunchOptions &options) {
  return namesRank(options.statsFile) || namesRank(options.traceFile) ||
         std::ranges::any_of(
             std::array{&options.inputs, &options.scalars, &options.outputs, &options.expectations},
             [](const auto *list) { return std::ranges::any_of(*list, namesRank); });
}

/// `Outputs` fills in the names of the files that are written.
LaunchOptions optionsOf(LaunchOptions options, int rank) {
  for (std::vector<std::string> *list : {&options.inputs, &options.scalars, &options.expectations})
    for (std::string &text : *list)
      text = forRank(text, rank);
  return options;
}

void runRank(const LaunchOptions &shared, Seat seat, bool isOnNpu, ranks::Communicator &ranks,
             std::atomic<bool> &isToStop, const RankWork &work) {
  LaunchOptions options = optionsOf(shared, ranks.rank());
  DeviceOptions &device = options.settings.device;
  if (device.threads == 0)
    device.threads =
        std::clamp(std::thread::hardware_concurrency() / seat.count, 1U, ThreadTeam::defaultSize());
  if (isOnNpu)
    device.queue.card = seat.number;
  StopCheck stop([](void *flag) -> int { return *static_cast<std::atomic<bool> *>(flag); }, &isToStop);
  device.stop = ranks.stop = &stop;
  const Collective end{"the end of the run"};
  ranks.guard(end, [&] {
    work(options, ranks);
    ranks.meet(end);
  });
}

double timeoutOf(const LaunchOptions &options) {
  return options.timeout.value_or(ranks::DefaultTimeoutSeconds);
}

void runOnThreads(const LaunchOptions &options, int count, bool isOnNpu, const RankWork &work) {
  std::vector<std::unique_ptr<ranks::Engine>> engines = ranks::createThreadEngines(count);
  std::atomic<bool> hasFailed = false;
  std::exception_ptr firstFailure;
  // After an error the others have theirs already, or are late, and are stopped.
  const auto attempt = [&](const auto &action) {
    try {
      action();
    } catch (...) {
      if (!hasFailed.exchange(true))
        firstFailure = std::current_exception();
    }
  };
  const auto run = [&](int rank) {
    attempt([&] {
      ranks::Communicator ranks(std::move(engines[rank]), timeoutOf(options));
      runRank(options, {rank, count}, isOnNpu, ranks, hasFailed, work);
    });
  };
  std::vector<std::jthread> threads;
  attempt([&] {
    for (int rank = 0; rank < count; ++rank)
      threads.emplace_back(run, rank);
  });
  threads.clear();
  if (firstFailure)
    std::rethrow_exception(firstFailure);
}

/// When a rank dies, `mpirun` sends the others SIGTERM, and SIGKILL a little later. In between they can tell
/// whom they were waiting for, and where. A handler can only reach what is static.
std::atomic<bool> &flagOfTermination() {
  static constinit std::atomic<bool> isTerminated = false;
  std::signal(SIGTERM, [](int) { isTerminated = true; });
  return isTerminated;
}

void runUnderMpi(const LaunchOptions &options, bool isOnNpu, const RankWork &work) {
  ranks::Communicator ranks(ranks::createMpiEngine(nullptr), timeoutOf(options));
  const Seat seat{numberFrom("OMPI_COMM_WORLD_LOCAL_RANK", 0),
                  std::max(numberFrom("OMPI_COMM_WORLD_LOCAL_SIZE", 1), 1)};
  runRank(options, seat, isOnNpu, ranks, flagOfTermination(),
          [&](const LaunchOptions &own, ranks::Communicator &) {
            if (isOnNpu && seat.number >= MostCards)
              throw Error(ErrorCode::LimitExceeded,
                          "there are more ranks on this machine than it can have cards");
            if (isOnNpu)
              ranks.cards = ranks::createHcclEngine(ranks, nullptr);
            work(own, ranks);
          });
}

} // namespace

bool namesRank(std::string_view text) { return text.find(Placeholder) != std::string_view::npos; }

std::string forRank(std::string text, int rank) {
  while (namesRank(text))
    text.replace(text.find(Placeholder), Placeholder.size(), std::to_string(rank));
  return text;
}

void runOnRanks(const LaunchOptions &options, bool kernelUsesRanks, bool isOnNpu, const RankWork &work) {
  // The child of an MPI program inherits its variables, so they alone are no reason to start MPI.
  const bool wantsJob = kernelUsesRanks || mentionsRank(options);
  const int processes = wantsJob ? numberFrom("OMPI_COMM_WORLD_SIZE", 0) : 0;
  if (options.ranks > 1 && processes > 1)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "--ranks runs all ranks in one process, but mpirun has started several",
                 .fix = "use one or the other"});
  if (options.ranks > 1)
    return runOnThreads(options, *options.ranks, isOnNpu, work);
  if (!options.ranks && processes > 1)
    return runUnderMpi(options, isOnNpu, work);
  if (!options.ranks && wantsJob && processes == 0 && numberFrom("PMI_SIZE", 0) > 1)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "another MPI has started this process, but ptoc can join only Open MPI",
                 .fix = "start it with Open MPI's mpirun, or add --ranks=1 to run each process alone"});
  ranks::Communicator alone;
  work(optionsOf(options, 0), alone);
}

std::string labelLines(std::string_view text, const ranks::Communicator &ranks) {
  const std::string label = ranks.size() > 1 ? "[rank " + std::to_string(ranks.rank()) + "] " : "";
  std::string labelled;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    labelled.append(label).append(text.substr(0, length));
    text.remove_prefix(length);
  }
  return labelled;
}

void showReports(const std::string &own, ranks::Communicator &ranks, std::ostream &console) {
  if (ranks.size() == 1)
    return;
  const std::vector<std::string> reports = ranks.gather(own, {"the reports"});
  for (auto report = reports.begin(); ranks.rank() == 0 && report != reports.end(); ++report) {
    if (report->empty() || std::ranges::find(reports, *report) != report)
      continue;
    std::vector<int> alike;
    for (int rank = 0; rank < ranks.size(); ++rank)
      if (reports[rank] == *report)
        alike.push_back(rank);
    console << (alike.size() == reports.size() ? "Every rank" : "R" + ranks::nameRanks(alike).substr(1))
            << ":\n"
            << *report;
  }
  flushConsole(console);
}

} // namespace ptoc::launch
