// A module file, or only its payload, which then needs no checksum. Native code is never loaded.
#include "Runtime/Module/Module.h"

#include "Fuzzer.h"
#include "Runtime/Module/Arguments.h"
#include "Runtime/Module/ModulePayload.h"
#include "Target/Ascend/Emit/EmitCpp.h"
#include "Target/Host/Image/Image.h"
#include "ptocrt.h"

using namespace ptoc;

namespace {

void bindScalars(const Signature &signature) {
  Arguments arguments(signature);
  for (Reg argument = 0; argument < signature.argumentCount(); ++argument)
    if (signature.isSize(argument) || !signature.parameters[argument].isTensor())
      arguments.setScalar(argument, 16);
  arguments.bind();
}

/// As a C program would, which prepares the simulator.
bool loadsThroughCApi(const Module &module) {
  const std::string bytes = encodeModule(module);
  ptoc_module *loaded = nullptr;
  const ptoc_status status = ptoc_module_load_memory(bytes.data(), bytes.size(), &loaded);
  if (ptoc_status_code(status) == codeOf(ErrorCode::CompilerBug))
    fuzz::reportFinding(ptoc_status_message(status));
  const bool isLoaded = loaded != nullptr;
  ptoc_status_release(status);
  ptoc_module_release(loaded);
  return isLoaded;
}

void load(std::string_view bytes) {
  Module module = looksLikeModule(bytes) ? decodeModule(bytes) : decodePayload(bytes);
  validate(module);
  for (const Kernel &kernel : module.kernels)
    fuzz::accepts([&] { bindScalars(kernel.signature); });
  module.code.library.reset();
  if (module.code.target == TargetKind::Host)
    host::decodeImage(module.code.image);
  else if (loadsThroughCApi(module))
    isa::emitCpp(isa::decode(module.code)); // What --device does with a module.
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::accepts([&] { load(fuzz::asText(data, size)); });
  return 0;
}
