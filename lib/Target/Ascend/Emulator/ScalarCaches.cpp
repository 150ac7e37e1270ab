#include "Target/Ascend/Emulator/ScalarCaches.h"

namespace ptoc::emu {

void ScalarCaches::access(int core, int64_t line, bool isWrite) {
  if (!emptied.contains(core))
    throw Fault{"its cache may still hold that line of GM from an earlier kernel, as no dcci has emptied it"};
  State &own = held.try_emplace({line, core}, State::Clean).first->second;
  if (own == State::Stale)
    throw Fault{"its cache holds that line of GM from before it was written, as no dcci has dropped it"};
  for (auto other = held.lower_bound({line, 0}); other != held.end() && other->first.first == line; ++other) {
    if (other->first.second == core)
      continue;
    if (other->second == State::Dirty)
      throw Fault{"core " + std::to_string(other->first.second) +
                  " has written that line of GM, and no dcci has written it back"};
    if (isWrite)
      other->second = State::Stale;
  }
  if (isWrite)
    own = State::Dirty;
}

void ScalarCaches::bypass(isa::ByteRange bytes, bool isWrite) {
  for (auto entry = held.lower_bound({bytes.begin - LineBytes + 1, 0});
       entry != held.end() && entry->first.first < bytes.end; ++entry) {
    if (entry->second == State::Dirty)
      throw Fault{"the scalar unit of core " + std::to_string(entry->first.second) +
                  " has written a line of those bytes, and no dcci has written it back"};
    if (isWrite)
      entry->second = State::Stale;
  }
}

void ScalarCaches::flush(int core, std::optional<int64_t> line) {
  if (line) {
    held.erase({*line, core});
    return;
  }
  emptied.insert(core);
  std::erase_if(held, [&](const auto &entry) { return entry.first.second == core; });
}

void ScalarCaches::requireWrittenBack(int core) const {
  for (const auto &[key, state] : held)
    if (key.second == core && state == State::Dirty)
      throw Fault{"no dcci writes back what its scalar unit has stored to GM"};
}

} // namespace ptoc::emu
