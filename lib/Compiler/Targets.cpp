#include "Compiler/Targets.h"

#include "Target/Ascend/AscendBackend.h"
#include "Target/Host/HostBackend.h"

namespace ptoc {

std::unique_ptr<Backend> createBackend(const TargetOptions &options, llvm::StringRef fixed,
                                       bool isolatesTrips) {
  requireTarget(options, fixed);
  const std::string name = !fixed.empty() ? fixed.str() : options.name.empty() ? "a2a3" : options.name;
  const std::optional<TargetKind> target = parseTargetKind(name);
  if (target == TargetKind::Host)
    return createHostBackend({.cpu = options.cpu.empty() ? "native" : options.cpu});
  if (!target)
    throw Error({.code = fixed.empty() ? ErrorCode::BadUsage : ErrorCode::InvalidGraph,
                 .message = "the target '" + name + "' is not available in this version of ptoc",
                 .fix = "the targets are a2a3, a5 and host"});
  if (!options.cpu.empty())
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "--cpu is for the host, but the target is " + name,
                 .fix = "add --target=host"});
  return createAscendBackend({.target = *target,
                              .insertSyncDebug = options.insertSyncDebug,
                              .isolatesTrips = isolatesTrips,
                              .checks = !options.fault});
}

void requireTarget(const TargetOptions &options, llvm::StringRef fixed) {
  if (!fixed.empty() && !options.name.empty() && options.name != fixed)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "the input was compiled for " + fixed.str() +
                            ", so it cannot take --target=" + options.name,
                 .fix = "start from the source or the Tensor Graph, which serve every target"});
}

} // namespace ptoc
