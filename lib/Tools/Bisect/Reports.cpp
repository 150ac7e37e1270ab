#include "Tools/Bisect/Reports.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <ostream>

namespace ptoc::bisect {
namespace {

using llvm::formatv;

/// With more runs than this, a mark stands for several.
constexpr int MostMarks = 40;

int marksFor(int runs, int planned) { return runs * std::min(planned, MostMarks) / planned; }
std::string paddingFor(int planned, int used) {
  return std::string(std::max(std::min(planned, MostMarks), 4) - used, ' ');
}

std::string percent(double share) {
  if (share > 0 && share < 0.001)
    return "under 0.1%";
  return share > 0.999 && share < 1 ? "over 99.9%" : formatv("{0:F1}%", 100 * share).str();
}

std::string certaintyOf(const Bisection &bisection) {
  const Trial &baseline = bisection.trials.front(), &last = bisection.trials.back();
  if (!bisection.isReproduced())
    return formatv("A fault that shows in over {0:P0} of runs would have shown, with 95% confidence.",
                   bisection.highestUnseenRate());
  const std::string chance = formatv(
      "The unchanged build failed {0} of {1} runs. At that rate, the chance of passing all {1} is {2}.",
      baseline.failed(), baseline.runs, percent(bisection.chanceOfAllPass()));
  if (bisection.isUnresolved())
    return chance;
  if (!last.changesBuild)
    return formatv("Confidence: none, as {0} does not change this binary. {1}", last.suspect->option, chance);
  return formatv("Confidence: {0}. {1}", percent(bisection.confidence()), chance);
}

std::string nextStepOf(const Bisection &bisection) {
  const Trial &baseline = bisection.trials.front(), &last = bisection.trials.back();
  if (!bisection.isReproduced())
    return "Use the inputs, sizes and device with which you saw the fault, and more --runs.";
  if (bisection.isUnresolved() &&
      llvm::all_of(bisection.trials, [](const Trial &trial) { return trial.passed() == 0; }))
    return "Every run failed, so look beyond ordering: check the expected values and --rtol with 'ptoc run "
           "--reference', then look for a wrong pass with 'ptoc run --verify=passes'.";
  if (bisection.isUnresolved())
    return "There may be two faults, or one in the test itself: bisect again with a switch already given, "
           "and "
           "with --threads=1.";
  if (!last.changesBuild || bisection.confidence() < 0.95)
    return formatv("This may be luck: bisect again with --runs={0}.",
                   std::max({bisection.runsForCertainty(), 2 * baseline.runs, 10}));
  return formatv(
      "Compile with {0} to be safe, and report the fault with this program. On the simulator without "
      "--no-check, 'ptoc run --seed={1}' names the accesses that collide.",
      last.suspect->option, baseline.failedSeeds.front());
}

std::string excerptOf(llvm::StringRef output) {
  constexpr size_t MostLines = 20;
  llvm::SmallVector<llvm::StringRef> lines;
  output.rtrim().split(lines, '\n');
  const llvm::ArrayRef<llvm::StringRef> shown = llvm::ArrayRef(lines).take_back(MostLines);
  return (shown.size() < lines.size() ? "  ...\n  " : "  ") + llvm::join(shown, "\n  ") + "\n";
}

} // namespace

Table::~Table() {
  if (isRowOpen)
    out << std::endl;
}

void Table::beginRow(const Trial &trial, int planned) {
  if (!std::exchange(hasHeading, true))
    out << "switch               runs" << paddingFor(planned, 4) << "  passed  failed\n";
  out << formatv("{0,-21}", trial.suspect->option).str() << std::flush;
  isRowOpen = true;
}

void Table::update(const Trial &trial, bool passed, int planned) {
  if (trial.runs == 1)
    beginRow(trial, planned);
  mark = passed ? mark : 'x';
  if (marksFor(trial.runs, planned) > marksFor(trial.runs - 1, planned))
    out << std::exchange(mark, '.') << std::flush;
  if (trial.runs < planned)
    return;
  out << paddingFor(planned, marksFor(planned, planned))
      << formatv("{0,8}{1,8}", trial.passed(), trial.failed()).str()
      << (trial.changesBuild ? "" : "  (the same binary)") << std::endl;
  isRowOpen = false;
}

std::string summaryOf(const Bisection &bisection) {
  std::string text = "\n";
  if (const Trial &baseline = bisection.trials.front(); bisection.isReproduced())
    text += formatv("The first failure, with seed {0}:\n{1}\n", baseline.failedSeeds.front(),
                    excerptOf(baseline.firstFailure));
  const std::string_view meaning =
      bisection.isUnresolved() ? "no switch passed every run" : bisection.trials.back().suspect->meaning;
  return text + formatv("Verdict: {0} ({1}).\n{2}\nNext: {3}\n", bisection.verdict(), meaning,
                        certaintyOf(bisection), nextStepOf(bisection))
                    .str();
}

std::string jsonOf(const Bisection &bisection) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 2);
  const auto putText = [&](llvm::StringRef key, llvm::StringRef value) {
    json.attribute(key, llvm::json::isUTF8(value) ? value.str() : llvm::json::fixUTF8(value));
  };
  const auto putIf = [&](bool applies, llvm::StringRef key, double value) {
    json.attribute(key, applies ? llvm::json::Value(value) : nullptr);
  };
  const auto putTrial = [&](const Trial &trial) {
    putText("switch", trial.suspect->option);
    json.attribute("runs", trial.runs);
    json.attribute("passed", trial.passed());
    json.attribute("failed", trial.failed());
    json.attribute("same_binary", !trial.changesBuild);
    json.attribute("failed_seeds", llvm::json::Array(trial.failedSeeds));
    if (trial.failed() > 0)
      putText("first_failure", trial.firstFailure);
  };
  json.object([&] {
    putText("verdict", bisection.verdict());
    putText("input", bisection.input);
    putText("judge", bisection.judge);
    json.attribute("first_seed", bisection.firstSeed);
    json.attribute("baseline_failure_rate", bisection.failureRate());
    json.attribute("chance_of_all_pass", bisection.chanceOfAllPass());
    putIf(bisection.blamesSuspect(), "confidence", bisection.confidence());
    putIf(!bisection.isReproduced(), "highest_unseen_failure_rate", bisection.highestUnseenRate());
    putText("next_step", nextStepOf(bisection));
    json.attributeArray("trials", [&] {
      for (const Trial &trial : bisection.trials)
        json.object([&] { putTrial(trial); });
    });
  });
  return text + "\n";
}

} // namespace ptoc::bisect
