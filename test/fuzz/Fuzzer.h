#pragma once

#include "Support/Error.h"

#include <cstdlib>
#include <iostream>

namespace ptoc::fuzz {

[[noreturn]] inline void reportFinding(std::string_view what) {
  std::cerr << "finding: " << what << "\n";
  std::abort();
}

/// Whether `read` accepts its input. It may refuse with an `Error` that blames the input, and in no other
/// way.
template <typename Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const Error &error) {
    if (error.diagnostic().code == ErrorCode::CompilerBug)
      reportFinding(error.what());
    return false;
  }
}

inline std::string_view asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

} // namespace ptoc::fuzz
