// Within a region, conflicting accesses to a tile are ordered. So whatever precedes its first write precedes
// them all, and whatever follows its last uses follows them all.
#include "Target/Ascend/Lower/Sync/Orderings.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <set>

namespace ptoc::ascend {
namespace {

using Place = std::tuple<int, int64_t, int64_t, int>;
Place placeOf(const PipeAccess &access) { return {access.space, access.begin, access.end, access.slotDepth}; }

/// A loop or branch may be skipped, and with it the flags between its pipes. With one pipe nothing is lost.
bool passesOrderOn(const Item &item) {
  return item.isInstruction ||
         llvm::all_of(llvm::concat<const PipeAccess>(item.entries, item.exits),
                      [&](const PipeAccess &access) { return access.pipe == item.entries.front().pipe; });
}

void addEntries(std::span<const Item> items, std::vector<PipeAccess> &entries) {
  std::set<Place> written;
  for (const Item &item : items) {
    llvm::copy_if(item.entries, std::back_inserter(entries),
                  [&](const PipeAccess &access) { return !written.contains(placeOf(access)); });
    if (!passesOrderOn(item))
      continue;
    for (const PipeAccess &access : item.entries)
      if (access.writes && access.space < isa::MemoryCount)
        written.insert(placeOf(access));
  }
}

void addExits(std::span<const Item> items, std::vector<PipeAccess> &exits) {
  struct Followers {
    std::vector<size_t> exits;
    bool write = false;
  };
  std::map<Place, Followers> later;
  for (const Item &item : llvm::reverse(items)) {
    const size_t first = exits.size();
    for (const PipeAccess &access : item.exits) {
      const Followers &followers = later[placeOf(access)];
      if (followers.exits.empty() || !(access.writes || followers.write))
        exits.push_back(access);
      for (size_t i : followers.exits)
        exits[i].writes |= access.writes;
    }
    if (!passesOrderOn(item))
      continue;
    for (size_t i = first; i < exits.size(); ++i)
      if (exits[i].space < isa::MemoryCount)
        later[placeOf(exits[i])].exits.push_back(i);
    for (const PipeAccess &access : item.entries)
      later[placeOf(access)].write |= access.writes;
  }
}

} // namespace

void summarize(std::span<const Item> items, Item &whole) {
  addEntries(items, whole.entries);
  addExits(items, whole.exits);
  for (std::vector<PipeAccess> *accesses : {&whole.entries, &whole.exits}) {
    llvm::sort(*accesses);
    accesses->erase(llvm::unique(*accesses), accesses->end());
  }
}

} // namespace ptoc::ascend
