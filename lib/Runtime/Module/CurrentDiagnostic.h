#pragma once

#include "Support/Error.h"

namespace ptoc::runtime {

/// Describes the exception that is being handled, whatever its type.
inline Diagnostic currentDiagnostic() {
  try {
    throw;
  } catch (const Error &error) {
    return error.diagnostic();
  } catch (const std::bad_alloc &) {
    return {ErrorCode::OutOfMemory, "out of memory"};
  } catch (const std::exception &error) {
    return {ErrorCode::CompilerBug, error.what()};
  }
}

} // namespace ptoc::runtime
