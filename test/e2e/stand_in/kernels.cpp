// What the stand-in for bisheng builds. With __CPU_SIM the cores run the emitted C++ on PTO-ISA's CPU
// simulator. With STAND_IN_SIMULATOR they are those of cores/. Otherwise they only report that they have
// finished.
#include "ptoc_table.hpp"

#if defined(__CPU_SIM)
#define ptoc_launch_v1 runCores
#include "launcher.cpp"
#undef ptoc_launch_v1
#elif defined(STAND_IN_SIMULATOR)
asm(".pushsection .rodata\nsources: .incbin \"" SOURCES "\"\n.byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char sources[];
extern "C" void standInSimulate(const char *sources, int64_t *table);
#ifndef STAND_IN_OLD_LAUNCHER
extern "C" void ptoc_chains_batches() {}
#endif

static int runCores(int64_t *table, uint32_t, uint64_t, void *) {
  standInSimulate(sources, table);
  return 0;
}
#else
static int runCores(int64_t *table, uint32_t cubeCores, uint64_t, void *) {
  using namespace ptoc_table;
  const int64_t reportWords = reinterpret_cast<const Header *>(table)->reportWords;
  for (int64_t core = 0; core < cubeCores * (1 + VectorsPerCube); ++core)
    table[LineWords + core * reportWords + Outcome] = Finished;
  return 0;
}
#endif

extern "C" void standInLaunch(ptoc_table::Launch *kernel, int64_t *table, uint32_t cores,
                              uint64_t syncAddress, void *stream);

extern "C" int ptoc_launch_v1(int64_t *table, uint32_t cubeCores, uint64_t syncAddress, void *stream) {
  standInLaunch(runCores, table, cubeCores, syncAddress, stream);
  return 0;
}
