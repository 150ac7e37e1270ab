#include "Target/Ascend/Simulator/RaceDetector.h"

#include "Target/Ascend/Simulator/Fault.h"

#include <tuple>

namespace ptoc::sim {
namespace {

using namespace isa;

std::string fixFor(const Instr &earlier, Pipe later) {
  const std::string from(nameOf(infoOf(earlier.op).pipe)), to(nameOf(later));
  return from == to ? "they need pipe_barrier(" + from + ") between them"
                    : "they need a flag from " + from + " to " + to + " between them";
}

} // namespace

/// Whatever follows an access also follows the earlier ones of its pipe, so only the last to a region
/// matters. Dropping the others keeps a long loop's history as short as one trip's.
void RaceDetector::History::add(const Record &record) {
  if (!records.empty() && records.back().region == record.region)
    records.pop_back();
  records.push_back(record);
  if (records.size() < compactAt)
    return;
  std::ranges::sort(records, [](const Record &a, const Record &b) {
    return std::tie(a.region, b.number) < std::tie(b.region, a.number);
  });
  records.erase(std::ranges::unique(records, {}, &Record::region).begin(), records.end());
  std::ranges::sort(records, {}, &Record::number);
  compactAt = 4 * records.size() + ShortHistory;
}

void RaceDetector::reset() {
  for (History &history : histories) {
    history.records.clear();
    history.compactAt = ShortHistory;
  }
}

void RaceDetector::collect(const Operation &operation, const std::byte *buffer) {
  accesses.clear();
  for (int i = 0; i < operation.form->tileCount; ++i) {
    const OperandInfo &info = operation.form->tiles[i];
    accesses.push_back({static_cast<int>(info.memory), info.role != Role::Read, footprintOf(operation, i)});
    if (info.isWrittenAtIssue)
      accesses.push_back(
          {static_cast<int>(info.memory), true, footprintOf(operation, i), /*isAtIssue=*/true});
  }
  if (!operation.usesGm())
    return;
  operation.gm.forEachDma([&](int64_t offset) {
    Region region = dmaOf(operation, offset);
    region.start += reinterpret_cast<intptr_t>(buffer);
    accesses.push_back({Gm, operation.form->writesGm, region});
  });
}

const RaceDetector::Record *RaceDetector::findConflict(const RegionAccess &access, const Clock &known,
                                                       bool withWrite) {
  for (int pipe = 0; pipe < PipeCount; ++pipe) {
    const std::vector<Record> &records = historyOf(access.space, withWrite, pipe).records;
    for (auto record = records.rbegin(); record != records.rend() && record->number > known[pipe]; ++record)
      if (overlap(record->region, access.region))
        return &*record;
  }
  return nullptr;
}

void RaceDetector::requireOrdered(const Operation &operation, const Stamp &stamp, const std::byte *buffer,
                                  bool isForeign) {
  for (const RegionAccess &access : accesses) {
    const Clock &known = access.isAtIssue ? stamp.issuedAfter : stamp.after;
    const Pipe pipe = access.isAtIssue ? Pipe::S : operation.info->pipe;
    for (bool withWrite : {true, false}) {
      const Record *earlier = withWrite || access.isWrite ? findConflict(access, known, withWrite) : nullptr;
      if (!earlier)
        continue;
      const ByteRange bytes = *findOverlap(earlier->region, access.region);
      const int64_t base = access.space == Gm ? reinterpret_cast<intptr_t>(buffer) : 0;
      const std::string space = access.space == Gm ? "its GM buffer" : std::string(MemoryNames[access.space]);
      throw Fault{operation.instr,
                  (access.isAtIssue ? "its scalar part " : "it ") + verbFor(access.isWrite) + " bytes " +
                      formatRange({bytes.begin - base, bytes.end - base}) + " of " + space + ", which " +
                      describe(*earlier->instr) + " " + verbFor(withWrite) +
                      (isForeign ? " on another core" : "") + ", and nothing orders the two",
                  earlier->instr,
                  isForeign ? "they need a cross-core flag between them" : fixFor(*earlier->instr, pipe)};
    }
  }
}

void RaceDetector::observeFromAnotherCore(const Operation &operation, const Clock &known,
                                          const std::byte *buffer) {
  collect(operation, buffer);
  std::erase_if(accesses, [](const RegionAccess &access) { return access.space != Gm; });
  requireOrdered(operation, {.after = known}, buffer, true);
}

void RaceDetector::observe(const Operation &operation, const Stamp &stamp, const std::byte *buffer) {
  collect(operation, buffer);
  requireOrdered(operation, stamp, buffer, false);
  for (const RegionAccess &access : accesses)
    historyOf(access.space, access.isWrite, stamp.pipe).add({access.region, stamp.number, operation.instr});
}

} // namespace ptoc::sim
