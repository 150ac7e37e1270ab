#include "Tools/Profile/Trace.h"

#include "Support/Strings.h"
#include "Tools/Profile/Causes.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace ptoc::profile {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Subject::Kind;

constexpr size_t LongestText = 200, BytesPerWrite = 1 << 20;

/// Users' text is repeated in each slice, so its length is bounded.
std::string shortened(const std::string &text) {
  size_t length = std::min(text.size(), LongestText);
  while (length > 0 && length < text.size() && !startsCharacter(text[length]))
    --length;
  return length == text.size() ? text : text.substr(0, length) + "...";
}

std::string textOf(const Json &json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Where viewers show a track: as a thread of a process.
struct Placement {
  int process;
  std::string processName, name;
};

class TraceWriter {
public:
  /// Without a file, all stays in `pending`.
  TraceWriter(const Recording &recording, OutputFile *file, std::optional<int> rank)
      : recording(recording), sites(recording.sites), machine(recording.machine), file(file), rank(rank) {}

  void write(std::span<const std::string> others) {
    pending = R"({"displayTimeUnit":"ns","otherData":)" + textOf(summary()) + R"(,"traceEvents":[)";
    addEvents();
    for (const std::string &events : others)
      file->write(std::exchange(pending, {}) + "," + events);
    file->write(pending + "\n]}\n");
  }

  std::string events() && {
    addEvents();
    return std::move(pending);
  }

private:
  void addEvents() {
    addTransfers();
    const std::vector<std::vector<Slice>> &tracks = recording.tracks.all();
    // An idle thread is worth seeing; an unused core or pipe is not.
    for (size_t track = 0; track < std::max(tracks.size(), FirstWorkerTrack + recording.threadBusy.size());
         ++track) {
      if (machine && track >= FirstWorkerTrack && tracks[track].empty())
        continue;
      const Placement placement = placementOf(track);
      nameTrack(placement, track);
      if (track < tracks.size())
        for (const Slice &slice : tracks[track])
          add(eventOf(slice, placement, track));
    }
    if (const std::optional<Diagnostic> &failure = recording.failure)
      add({{"name", "hazard"},
           {"cat", "hazard"},
           {"ph", "i"},
           {"s", "g"},
           {"pid", placementOf(BatchTrack).process},
           {"tid", 1},
           {"ts", inMicroseconds(nanosecondsOf(recording.time))},
           {"args", {{"error", failure->render()}}}});
  }

  void addTransfers() {
    constexpr size_t LinkTrack = 1'000'000; // After all others.
    Placement placement = placementOf(BatchTrack);
    placement.name = machine ? "links (not calibrated)" : "transfers";
    if (!recording.transfers.empty())
      nameTrack(placement, LinkTrack);
    for (const auto &[collective, bytesSent, from, to] : recording.transfers) {
      const int64_t start = nanosecondsOf(from), stop = nanosecondsOf(to);
      add({{"name", shortened(collective->message.substr(0, collective->message.find(' ')))},
           {"cat", "exchange"},
           {"ph", "X"},
           {"pid", placement.process},
           {"tid", LinkTrack + 1},
           {"ts", inMicroseconds(start)},
           {"dur", inMicroseconds(stop - start)},
           {"args",
            {{"bytes_sent", bytesSent},
             {"line", shortened(collective->where.file) + ":" + std::to_string(collective->where.line)}}}});
    }
  }

  Json summary() const {
    Json data{{"kernel", sites.kernel.signature.name},
              {"target", nameOf(sites.module.code.target)},
              {"clock", machine ? "modelled" : "wall"},
              {"microseconds", recording.microsecondsOf(recording.time)}};
    if (machine)
      data["cycles"] = recording.time;
    if (const std::string coarsening = describeCoarsening(recording); !coarsening.empty())
      data["coarsened"] = coarsening;
    if (recording.failure)
      data["stopped_by"] = recording.failure->message;
    return data;
  }

  Placement placementOf(size_t track) const {
    constexpr int ProcessesPerRank = 1000;
    Placement placement = placementInRank(track);
    placement.process += rank.value_or(0) * ProcessesPerRank;
    if (rank)
      placement.processName.insert(0, "rank " + std::to_string(*rank) + ": ");
    return placement;
  }

  Placement placementInRank(size_t track) const {
    const std::string launch = sites.kernel.signature.name + (machine ? " (modelled time)" : " (wall time)");
    if (track < FirstWorkerTrack)
      return {1, launch,
              track == BatchTrack  ? "stitch batches"
              : track == WaveTrack ? "waves"
              : machine            ? "launches and barriers"
                                   : "control program"};
    const int index = static_cast<int>(track - FirstWorkerTrack);
    if (!machine)
      return {1, launch, "thread " + std::to_string(index)};
    const int core = index / static_cast<int>(TracksPerCore), row = index % static_cast<int>(TracksPerCore);
    const std::string name = core < machine->cubeCores
                                 ? "cube " + std::to_string(core)
                                 : "vector " + std::to_string(core - machine->cubeCores);
    return {2 + core, name + " (modelled time)",
            name + " " + std::string(row == 0 ? "tasks" : isa::PipeNames[row - 1])};
  }

  void nameTrack(const Placement &placement, size_t track) {
    const auto describe = [&](const char *what, const char *key, const Json &value) {
      add({{"name", what},
           {"ph", "M"},
           {"pid", placement.process},
           {"tid", track + 1},
           {"args", {{key, value}}}});
    };
    if (std::exchange(lastProcess, placement.process) != placement.process) {
      describe("process_name", "name", placement.processName);
      describe("process_sort_index", "sort_index", placement.process);
    }
    describe("thread_name", "name", placement.name);
    describe("thread_sort_index", "sort_index", track);
  }

  int64_t nanosecondsOf(int64_t time) const { return std::llround(recording.microsecondsOf(time) * 1000); }
  static double inMicroseconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

  Json eventOf(const Slice &slice, const Placement &placement, size_t track) const {
    // Both ends are rounded as viewers round them, so that neighbours never come to overlap.
    const int64_t start = nanosecondsOf(slice.start), stop = nanosecondsOf(slice.stop);
    Json args = Json::object();
    const auto [name, category] = describe(slice.subject, args);
    if (slice.count > 1)
      args["merged_slices"] = slice.count;
    if (machine)
      args["cycles"] = slice.busy;
    else if (slice.count > 1)
      args["busy_us"] = recording.microsecondsOf(slice.busy);
    return {{"name", name},
            {"cat", category},
            {"ph", "X"},
            {"pid", placement.process},
            {"tid", track + 1},
            {"ts", inMicroseconds(start)},
            {"dur", inMicroseconds(stop - start)},
            {"args", std::move(args)}};
  }

  /// Gives the name and the category.
  std::pair<std::string, const char *> describe(const Subject &subject, Json &args) const {
    switch (subject.kind) {
    case Kind::Batch:
      args["ended_at"] = nameOf(static_cast<BatchEnd>(subject.detail));
      return {"batch " + std::to_string(subject.first), "batch"};
    case Kind::Wave:
      args = {{"tasks", subject.last}, {"bound_by", nameOf(static_cast<Cause>(subject.detail))}};
      return {"wave " + std::to_string(subject.first), "wave"};
    case Kind::Launch: return {"launch", "launch"};
    case Kind::RoundTrip: return {"round trip", "host"};
    case Kind::Calls: return {"placing calls", "host"};
    case Kind::Table: return {"uploading the table", "host"};
    case Kind::Barrier: return {"barrier", "barrier"};
    case Kind::Control: return {"control program", "control"};
    case Kind::Ranks: return {"waiting for other ranks", "ranks"};
    case Kind::ScalarWork: args["block"] = blockOf(subject); return {"scalar work", "scalar"};
    case Kind::Task: return {describeTask(subject, args), "task"};
    case Kind::Instruction: return {describeInstruction(subject, args), "instruction"};
    }
    return {};
  }

  std::string describeTask(const Subject &task, Json &args) const {
    const Sites::Site &site = sites[task.site];
    args = {{"block", blockOf(task)},
            {"trips", std::to_string(task.first) + ":" + std::to_string(task.last)}};
    addLine(site.line(), args);
    if (site.chain.size() > 1)
      args["called_at"] = sites.chainOf(task.site);
    const std::string label = sites.labelOf(task.site);
    return label.empty() ? blockOf(task) : shortened(label);
  }

  std::string describeInstruction(const Subject &instruction, Json &args) const {
    const std::string spelling(infoOf(static_cast<isa::Opcode>(instruction.detail)).spelling);
    args = {{"block", blockOf(instruction)}, {"instruction", spelling}};
    addLine(sites.lineOf(instruction.site, instruction.origin), args);
    const std::string label = sites.labelOf(instruction.site, instruction.origin);
    return label.empty() ? spelling : shortened(label);
  }

  const std::string &blockOf(const Subject &subject) const {
    return sites.module.code.blocks[subject.block].name;
  }

  void addLine(uint32_t line, Json &args) const {
    if (line == NoIndex)
      return;
    args["line"] = sites.placeOf(line);
    args["source"] = shortened(sites.textOf(line));
  }

  void add(const Json &event) {
    pending += std::exchange(separator, ",\n") + textOf(event);
    if (file && pending.size() >= BytesPerWrite)
      file->write(std::exchange(pending, {}));
  }

  const Recording &recording;
  const Sites &sites;
  const isa::Machine *machine;
  OutputFile *file;
  std::optional<int> rank;
  std::string pending;
  const char *separator = "\n";
  int lastProcess = 0;
};

} // namespace

void writeTrace(const Recording &recording, OutputFile &file, std::optional<int> rank,
                std::span<const std::string> others) {
  TraceWriter(recording, &file, rank).write(others);
}

std::string eventsOf(const Recording &recording, int rank) {
  return TraceWriter(recording, nullptr, rank).events();
}

std::string describeCoarsening(const Recording &recording) {
  int64_t before = 0, after = 0, longest = 0;
  for (const std::vector<Slice> &track : recording.tracks.all())
    for (const Slice &slice : track) {
      before += slice.count;
      ++after;
      if (slice.count > 1)
        longest = std::max(longest, slice.stop - slice.start);
    }
  if (before == after)
    return "";
  return std::to_string(before) + " slices became " + std::to_string(after) + ": neighbours within " +
         std::to_string(std::llround(std::ceil(recording.microsecondsOf(longest)))) +
         " us were merged, under the name of the longest";
}

} // namespace ptoc::profile
