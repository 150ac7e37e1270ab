#include "Target/Host/Image/CpuLevel.h"

#include "Support/Error.h"

#include <sys/auxv.h>

namespace ptoc::host {

const CpuLevel *findCpuLevel(std::string_view name) {
  for (const CpuLevel &level : CpuLevels)
    if (level.name == name)
      return &level;
  return nullptr;
}

bool runsHere([[maybe_unused]] const CpuLevel &level) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return level.name == "x86-64" || (level.name == "x86-64-v2" && __builtin_cpu_supports("x86-64-v2")) ||
         (level.name == "x86-64-v3" && __builtin_cpu_supports("x86-64-v3")) ||
         (level.name == "x86-64-v4" && __builtin_cpu_supports("x86-64-v4")) ||
         (level.name == "x86-64-v4-dot" && __builtin_cpu_supports("x86-64-v4") &&
          __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bf16"));
#elif defined(__aarch64__)
  return level.name == "aarch64" || (level.name == "aarch64-dot" && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP));
#else
  return false;
#endif
}

const CpuLevel &nativeCpuLevel() {
  const CpuLevel *best = nullptr;
  for (const CpuLevel &level : CpuLevels)
    if (runsHere(level))
      best = &level;
  if (!best)
    throw Error(ErrorCode::DeviceUnavailable, "the host target needs an x86-64 or AArch64 machine");
  return *best;
}

} // namespace ptoc::host
