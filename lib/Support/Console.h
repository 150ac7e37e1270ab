#pragma once

#include <iosfwd>

namespace ptoc {

/// For a program's `main`. If standard input, output or error is closed, the next file that is opened would
/// take its number, and get the text that was meant for it. After this, using a closed one just fails.
void reserveStandardDescriptors();

/// `console` is `std::cout` or `std::cerr`. Throws `FileAccess` if anything written to it was lost.
void flushConsole(std::ostream &console);

/// Whether diagnostics should have colour.
bool errorsTakeColour();

} // namespace ptoc
