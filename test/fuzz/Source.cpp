// Source text, through the frontend and the passes.
#include "Compile.h"
#include "Fuzzer.h"

using namespace ptoc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string_view text = fuzz::asText(data, size);
  // An include must not lead out of the fuzzer's own folder.
  if (text.find_first_of("/\\", text.find("include")) != std::string_view::npos)
    return -1;
  fuzz::compile({"fuzzed.pto", std::string(text), Input::Kind::Source});
  return 0;
}
