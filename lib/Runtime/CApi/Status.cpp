#include "Runtime/CApi/Handles.h"
#include "Runtime/Module/CurrentDiagnostic.h"

struct ptoc_error {
  ptoc::ErrorCode code;
  const char *message;
  std::unique_ptr<const std::string> storage;
};

namespace {

/// For when not even an error can be allocated.
constinit const ptoc_error NoMemory{ptoc::ErrorCode::OutOfMemory,
                                    "error: F74001 OUT_OF_MEMORY: out of memory\n"};

} // namespace

ptoc_status ptoc::capi::currentStatus() noexcept {
  try {
    const Diagnostic diagnostic = runtime::currentDiagnostic();
    auto text = std::make_unique<const std::string>(diagnostic.render());
    return new ptoc_error{diagnostic.code, text->c_str(), std::move(text)};
  } catch (...) {
    return &NoMemory;
  }
}

const char *ptoc_version() { return PTOC_VERSION; }

// Codes and names are string literals, so they end in a NUL.
const char *ptoc_status_code(ptoc_status status) { return status ? codeOf(status->code).data() : ""; }
const char *ptoc_status_name(ptoc_status status) { return status ? nameOf(status->code).data() : ""; }
const char *ptoc_status_message(ptoc_status status) { return status ? status->message : ""; }

void ptoc_status_release(ptoc_status status) {
  if (status != &NoMemory)
    delete status;
}
