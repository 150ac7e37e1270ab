#include "Tools/Profile/Report.h"

#include "Tools/Profile/Causes.h"
#include "Tools/Profile/Table.h"

#include <iomanip>
#include <numeric>
#include <set>
#include <sstream>

namespace ptoc::profile {
namespace {

constexpr size_t MostRows = 30, MostFusedLines = 24;

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

double ratio(int64_t part, int64_t whole) {
  return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}
std::string percent(int64_t part, int64_t whole) { return fixed(100 * ratio(part, whole), 1) + "%"; }

std::string counted(int64_t count, const char *one, const char *several) {
  return std::to_string(count) + " " + (count == 1 ? one : several);
}

int64_t sumOf(const PipeCycles &cycles) { return std::accumulate(cycles.begin(), cycles.end(), int64_t{0}); }

/// The time that goes to one block, line or label.
struct Share {
  int64_t time = 0, busy = 0, calls = 0, tasks = 0;
  std::array<double, CauseCount> causes{};
  PipeCycles pipes{};
  std::set<uint32_t> sites;

  void add(uint32_t site, const SiteTotals &totals) {
    sites.insert(site);
    time += totals.time;
    busy += totals.busy;
    calls += totals.calls;
    tasks += totals.tasks;
    std::ranges::transform(causes, totals.causes, causes.begin(), std::plus());
  }
  void add(int64_t part, const PipeCycles &cycles) {
    time += part;
    std::ranges::transform(pipes, cycles, pipes.begin(), std::plus());
  }
  std::string bound() const {
    return std::string(nameOf(static_cast<Cause>(std::ranges::max_element(causes) - causes.begin())));
  }
  /// Such as "V 1200, MTE2 300".
  std::string busyPipes() const {
    std::string text;
    for (size_t pipe = 0; pipe < pipes.size(); ++pipe)
      if (pipes[pipe] > 0)
        text += (text.empty() ? "" : ", ") + std::string(isa::PipeNames[pipe]) + " " +
                std::to_string(pipes[pipe]);
    return text;
  }
};

class Reporter {
public:
  Reporter(const Recording &recording, std::ostream &out)
      : recording(recording), sites(recording.sites), isModelled(recording.machine), out(out) {}

  void print(int64_t launches) const {
    printHeading(launches);
    if (recording.stats.calls == 0) {
      out << "The launch called no block.\n";
      return;
    }
    printBounds();
    isModelled ? printPipes() : printThreads();
    printBlocks();
    printLabels();
    printCallingLines();
    isModelled ? printInstructionLines() : printFusedLines();
    printRemarks();
    if (!sites.hasSourceMap())
      out << "\nThe module has no source map, so "
          << (isModelled ? "statements that share a block count as the first of them"
                         : "lines and labels are not known")
          << ". Compile it again to get one.\n";
  }

private:
  bool isInMilliseconds() const { return recording.time >= 10'000'000; }
  std::string unit() const { return isModelled ? "cycles" : isInMilliseconds() ? "ms" : "us"; }
  std::string amount(int64_t time) const {
    return isModelled ? std::to_string(time) : fixed(ratio(time, isInMilliseconds() ? 1'000'000 : 1000), 3);
  }

  /// A table whose rows start with a time and its share of the launch.
  Table timeTable(Table::Row headings, size_t moreNumbers = 0) const {
    headings.insert(headings.begin(), {"share", unit()});
    return {std::move(headings), 2 + moreNumbers};
  }
  Table::Row timeRow(int64_t time, Table::Row cells) const {
    cells.insert(cells.begin(), {percent(time, recording.time), amount(time)});
    return cells;
  }

  /// Prints the largest shares, each by `addRows`, and then what makes up the whole launch. Those last rows
  /// have their text in the column `textColumn` after the time.
  template <typename Key>
  void printShares(const char *title, Table table, size_t textColumn, const std::map<Key, Share> &shares,
                   auto addRows) const {
    std::vector<std::pair<Key, Share>> sorted(shares.begin(), shares.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto &entry) { return entry.second.time; });
    int64_t shown = 0, left = 0;
    for (size_t i = 0; i < sorted.size(); ++i) {
      (i < MostRows ? shown : left) += sorted[i].second.time;
      if (i < MostRows)
        addRows(table, sorted[i].first, sorted[i].second);
    }
    const auto addRest = [&](int64_t time, const std::string &text) {
      Table::Row cells(textColumn);
      cells.push_back(text);
      table.add(timeRow(time, std::move(cells)));
    };
    if (sorted.size() > MostRows)
      addRest(left, "(" + std::to_string(sorted.size() - MostRows) + " more)");
    const int64_t waiting = recording.causes.of(Cause::Ranks);
    if (waiting > 0)
      addRest(waiting, "(waiting for other ranks)");
    addRest(recording.time - shown - left - waiting,
            isModelled ? "(launches and barriers)" : "(control program, profiling)");
    out << "\n" << title << "\n";
    table.print(out);
  }

  template <typename KeyOf>
  auto groupSites(KeyOf keyOf) const {
    std::map<std::invoke_result_t<KeyOf, uint32_t>, Share> shares;
    for (uint32_t site = 0; site < sites.size(); ++site)
      if (recording.bySite[site].tasks > 0)
        shares[keyOf(site)].add(site, recording.bySite[site]);
    return shares;
  }

  /// The instructions of a call share its time as they keep their pipes busy.
  template <typename KeyOf>
  auto groupInstructions(KeyOf keyOf) const {
    std::map<std::invoke_result_t<KeyOf, uint32_t, isa::Origin>, Share> shares;
    for (uint32_t site = 0; site < sites.size(); ++site) {
      const SiteTotals &totals = recording.bySite[site];
      int64_t busy = 0;
      for (const auto &[origin, cycles] : totals.byOrigin)
        busy += sumOf(cycles);
      Apportioner parts(totals.time, busy);
      for (const auto &[origin, cycles] : totals.byOrigin)
        shares[keyOf(site, isa::Origin{origin.first, origin.second})].add(parts.take(sumOf(cycles)), cycles);
      if (totals.byOrigin.empty() && totals.tasks > 0)
        shares[keyOf(site, isa::Origin{})].add(totals.time, PipeCycles{});
    }
    return shares;
  }

  void printHeading(int64_t launches) const {
    const LaunchStats &stats = recording.stats;
    out << "Profile of " << sites.kernel.signature.name << " on " << nameOf(sites.module.code.target) << ": "
        << amount(recording.time) << " " << unit();
    if (isModelled)
      out << ", " << fixed(recording.microsecondsOf(recording.time), 3) << " us (modelled)\n";
    else if (launches > 1)
      out << ", the fastest of " << launches << " launches\n";
    else
      out << " in one launch; --repeat=N gives steadier, warm times\n";
    out << counted(stats.calls, "call", "calls") << ", " << counted(stats.device.tasks, "task", "tasks")
        << ", " << counted(stats.waves, "wave", "waves") << ", " << counted(stats.batches, "batch", "batches")
        << "\n";
  }

  void printBounds() const {
    std::vector<Cause> causes;
    for (size_t cause = 0; cause < CauseCount; ++cause)
      if (recording.causes[cause] > 0)
        causes.push_back(static_cast<Cause>(cause));
    std::ranges::stable_sort(causes, std::greater(), [&](Cause cause) { return recording.causes.of(cause); });
    Table table = timeTable({"cause"});
    for (Cause cause : causes)
      table.add(timeRow(recording.causes.of(cause), {std::string(nameOf(cause))}));
    out << "\nWhat bounds the kernel\n";
    table.print(out);
    out << "\n";
    // If nothing can be done about the first cause, the next one on the device always gets its advice.
    const bool firstIsFixed = causes.front() == Cause::Launches && recording.stats.batches == 1;
    const auto next = std::ranges::find_if(causes, [](Cause cause) {
      return cause != Cause::Launches && cause != Cause::Calls && cause != Cause::Table;
    });
    for (size_t i = 0; i < causes.size(); ++i)
      if (i == 0 || (firstIsFixed && &causes[i] == std::to_address(next)) ||
          ratio(recording.causes.of(causes[i]), recording.time) >= 0.15)
        printParagraph(out, (i == 0 ? "Bound by " : "Then by ") + std::string(nameOf(causes[i])) + ". " +
                                adviceFor(causes[i], recording));
  }

  int64_t counter(std::string name) const {
    std::ranges::transform(name, name.begin(), [](char letter) { return std::tolower(letter); });
    const std::vector<Counter> &counters = recording.stats.device.counters;
    const auto found = std::ranges::find(counters, name, &Counter::name);
    return found == counters.end() ? 0 : found->value;
  }

  void printPipes() const {
    Table table({"average core", "busiest core", "its cycles", "pipe"}, 3);
    for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector})
      for (int pipe = 0; pipe < isa::PipeCount; ++pipe) {
        const std::string core(nameOf(kind)), name(isa::PipeNames[pipe]),
            key = std::string(core).append("_").append(name);
        if (const int64_t most = counter(key + "_busy_max"); most > 0)
          table.add({percent(counter(key + "_busy_total"), recording.time * recording.machine->cores(kind)),
                     percent(most, recording.time), std::to_string(most),
                     std::string(core).append(" ").append(name)});
      }
    out << "\nHow busy the pipes are\n";
    table.print(out);
    out << "  L2 is " << percent(counter("l2_busy"), recording.time) << " busy with "
        << counter("bytes_loaded") + counter("bytes_stored") << " bytes, and GM "
        << percent(counter("gm_busy"), recording.time) << " with " << counter("gm_bytes") << ".\n";
  }

  void printThreads() const {
    const std::vector<int64_t> &busy = recording.threadBusy;
    Table table = timeTable({"thread"});
    if (busy.size() <= MostRows) {
      for (size_t thread = 0; thread < busy.size(); ++thread)
        table.add(timeRow(busy[thread], {std::to_string(thread)}));
    } else {
      table.add(timeRow(std::ranges::max(busy), {"the busiest"}));
      table.add(timeRow(std::accumulate(busy.begin(), busy.end(), int64_t{0}) / std::ssize(busy),
                        {"the average of " + std::to_string(busy.size())}));
      table.add(timeRow(std::ranges::min(busy), {"the idlest"}));
    }
    out << "\nHow busy the threads are\n";
    table.print(out);
  }

  /// The columns of tables that group whole calls, before their own.
  Table callTable(const Table::Row &more) const {
    Table::Row headings{"calls", "tasks", isModelled ? "cores" : "threads", "bound by"};
    headings.insert(headings.end(), more.begin(), more.end());
    return timeTable(std::move(headings), 3);
  }
  Table::Row callRow(const Share &share, const Table::Row &more) const {
    Table::Row cells{std::to_string(share.calls), std::to_string(share.tasks),
                     fixed(ratio(share.busy, share.time), 1), share.bound()};
    cells.insert(cells.end(), more.begin(), more.end());
    return timeRow(share.time, std::move(cells));
  }
  static constexpr size_t CallColumns = 4;

  /// Such as "a.pto:3 from :12 and 2 more".
  std::string describeCallers(const std::set<uint32_t> &callers) const {
    std::set<std::vector<uint32_t>> chains;
    for (uint32_t site : callers)
      chains.insert(sites[site].chain);
    const std::string first = sites.chainOf(*callers.begin());
    return chains.size() > 1 ? first + " and " + std::to_string(chains.size() - 1) + " more" : first;
  }

  void printBlocks() const {
    printShares("By block", callTable({"block", sites.hasSourceMap() ? "called at" : ""}), CallColumns,
                groupSites([&](uint32_t site) { return sites[site].task; }),
                [&](Table &table, uint32_t, const Share &share) {
                  table.add(
                      callRow(share, {sites.taskNameOf(*share.sites.begin()), describeCallers(share.sites)}));
                });
  }

  void printLabels() const {
    const std::map<std::string, Share> shares =
        isModelled ? groupInstructions(
                         [&](uint32_t site, isa::Origin origin) { return sites.labelOf(site, origin); })
                   : groupSites([&](uint32_t site) { return sites.labelOf(site); });
    if (shares.size() > shares.count(""))
      printShares("By label", timeTable({"label"}), 0, shares,
                  [&](Table &table, const std::string &label, const Share &share) {
                    table.add(timeRow(share.time, {label.empty() ? "(no label)" : label}));
                  });
  }

  void printCallingLines() const {
    bool usesHelpers = false;
    const std::map<uint32_t, Share> shares = groupSites([&](uint32_t site) {
      usesHelpers |= sites[site].chain.size() > 1;
      return sites[site].chain.empty() ? NoIndex : sites[site].chain.back();
    });
    if (usesHelpers)
      printShares("By line of the kernel, with its helpers and all that is fused with them",
                  callTable({"line", ""}), CallColumns, shares,
                  [&](Table &table, uint32_t line, const Share &share) {
                    table.add(callRow(share, {placeOf(line), sites.textOf(line)}));
                  });
  }

  void printInstructionLines() const {
    printShares(
        "By source line", timeTable({"busy cycles, all cores", "line", ""}), 1,
        groupInstructions([&](uint32_t site, isa::Origin origin) { return sites.lineOf(site, origin); }),
        [&](Table &table, uint32_t line, const Share &share) {
          table.add(timeRow(share.time, {share.busyPipes(), placeOf(line), sites.textOf(line)}));
        });
  }

  /// Lines that were fused run as one loop, whose time cannot be told apart.
  void printFusedLines() const {
    if (!sites.hasSourceMap())
      return;
    const auto linesOf = [&](uint32_t site) { return sites.linesOf(site); };
    printShares(
        "By source line (lines marked + are fused with the one above)",
        timeTable({"calls", "threads", "line", ""}, 2), 2, groupSites(linesOf),
        [&](Table &table, const std::vector<uint32_t> &lines, const Share &share) {
          table.add(timeRow(share.time, {std::to_string(share.calls), fixed(ratio(share.busy, share.time), 1),
                                         placeOf(lines[0]), sites.textOf(lines[0])}));
          for (size_t i = 1; i < std::min(lines.size(), MostFusedLines); ++i)
            table.add({"", "", "", "+", placeOf(lines[i]), sites.textOf(lines[i])});
          if (lines.size() > MostFusedLines)
            table.add({"", "", "", "+", "(" + std::to_string(lines.size() - MostFusedLines) + " more)"});
        });
  }

  void printRemarks() const {
    if (sites.remarks().empty())
      return;
    out << "\nRemarks of the compiler\n";
    uint32_t lastLine = NoIndex;
    for (const auto &[line, text] : sites.remarks()) {
      if (line != lastLine)
        Table({placeOf(line), sites.textOf(line)}, 0).print(out);
      lastLine = line;
      printParagraph(out, "- " + text);
    }
  }

  std::string placeOf(uint32_t line) const { return line == NoIndex ? "(no line)" : sites.placeOf(line); }

  const Recording &recording;
  const Sites &sites;
  const bool isModelled;
  std::ostream &out;
};

} // namespace

void printReport(const Recording &recording, int64_t launches, std::ostream &out) {
  Reporter(recording, out).print(launches);
}

} // namespace ptoc::profile
