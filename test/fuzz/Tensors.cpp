// An .npy, .npz or safetensors file: its header, then each of its tensors.
#include "Fuzzer.h"
#include "Tools/Launch/TensorFile.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace ptoc;

namespace {

void readAll(const std::string &path) {
  launch::TensorFile file(path);
  for (const launch::StoredTensor &stored : file.tensors())
    fuzz::accepts([&] { preview(file.read(stored, "x")); });
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int file = memfd_create("fuzzed", MFD_CLOEXEC);
  if (write(file, data, size) != static_cast<ssize_t>(size))
    fuzz::reportFinding("the input cannot be stored");
  fuzz::accepts([&] { readAll("/proc/self/fd/" + std::to_string(file)); });
  close(file);
  return 0;
}
