// Graph text of any stage, through the parser, the verifier and the passes that remain.
#include "Compile.h"
#include "Fuzzer.h"

using namespace ptoc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::compile({"fuzzed.ptog", std::string(fuzz::asText(data, size)), Input::Kind::Graph});
  return 0;
}
