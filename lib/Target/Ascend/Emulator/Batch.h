#pragma once

#include "Runtime/Device/Device.h"
#include "Target/Ascend/Emulator/History.h"
#include "Target/Ascend/Emulator/ScalarCaches.h"
#include "Target/Ascend/Emulator/Signals.h"
#include "Target/Ascend/Isa/Program.h"

namespace ptoc::emu {

/// What the cores share during one launch of the dispatcher. An address in GM is the host's.
class Batch {
public:
  struct Buffer {
    ByteRange bytes;
    bool mayBeWritten = false; ///< If not, its reads need no record.
  };

  Batch(const isa::Program &program, int cubeCores, std::span<const Wave> waves, std::span<int64_t> table);

  /// These throw `Fault` if there is none.
  const Buffer &bufferAt(int64_t start) const;
  const Buffer &bufferAround(int64_t address) const;
  /// The line of the scalar caches. On a device, buffers start at one.
  int64_t lineOf(int64_t address) const;

  History history;
  ScalarCaches caches;
  Signals signals;

private:
  std::map<int64_t, Buffer> buffers; ///< By their start. Temporaries of different waves may overlap.
};

} // namespace ptoc::emu
