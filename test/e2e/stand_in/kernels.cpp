// What the stand-in for bisheng builds. With __CPU_SIM the cores are those of PTO-ISA's CPU simulator;
// without it they compute nothing, and only report that they have finished.
#include "ptoc_table.hpp"

#ifdef __CPU_SIM
#define ptoc_launch_v1 runCores
#include "launcher.cpp"
#undef ptoc_launch_v1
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
                              uint64_t syncAddress);

extern "C" int ptoc_launch_v1(int64_t *table, uint32_t cubeCores, uint64_t syncAddress, void *) {
  standInLaunch(runCores, table, cubeCores, syncAddress);
  return 0;
}
