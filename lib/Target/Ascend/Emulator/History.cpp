#include "Target/Ascend/Emulator/History.h"

namespace ptoc::emu {
namespace {

/// When the headers transpose i8 into L0B, each load overshoots, and the next overwrites that with no
/// barrier.
bool isOneExtraction(const AccessStamp &earlier, const AccessStamp &later) {
  return later.pipe == isa::Pipe::MTE1 && earlier == later;
}

} // namespace

std::optional<History::Conflict> History::findConflict(ByteRange bytes, bool isWrite,
                                                       const AccessStamp &access, const Pipes &pipes) const {
  const auto isUnordered = [&](const AccessStamp &earlier) {
    return !pipes.follows(access.pipe, earlier) && !isOneExtraction(earlier, access);
  };
  if (const auto write = writes.find(bytes, isUnordered))
    return Conflict{write->bytes, write->value, true};
  if (!isWrite)
    return std::nullopt;
  for (const Reader &reader : readers)
    if (isUnordered(reader.latest))
      if (const auto read = reader.reads.find(bytes, isUnordered))
        return Conflict{read->bytes, read->value, false};
  return std::nullopt;
}

void History::record(ByteRange bytes, bool isWrite, const AccessStamp &access) {
  if (isWrite)
    return writes.assign(bytes, access);
  auto reader = std::ranges::find_if(readers, [&](const Reader &each) {
    return each.latest.core == access.core && each.latest.pipe == access.pipe;
  });
  if (reader == readers.end())
    reader = readers.insert(reader, {access, {}});
  reader->latest = access;
  reader->reads.assign(bytes, access);
}

} // namespace ptoc::emu
