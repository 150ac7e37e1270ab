#pragma once

#include "Frontend/Semantics/Emitter.h"

namespace ptoc::frontend {

/// The first `extent` elements of `source` go to `offsets`, `steps` apart. All has been checked and clipped.
struct BoxWrite {
  Value *source;
  Syms offsets, extent;
  Syms steps = {}; ///< Empty if all are 1.
};

/// The buffer can be an alias.
void writeBox(Emitter &emitter, Value *buffer, BoxWrite write);

} // namespace ptoc::frontend
