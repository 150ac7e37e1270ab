ptoc_add_library(AscendEmit ptocAscendIsa)
ptoc_embed(ptocAscendEmit ascendKernelHeader ptoc_kernel.hpp)
ptoc_embed(ptocAscendEmit ascendScalarHeader ptoc_scalar.hpp)
ptoc_embed(ptocAscendEmit ascendA5Header ptoc_a5.hpp)
ptoc_embed(ptocAscendEmit ascendCpuSimHeader ptoc_cpu_sim.hpp)
ptoc_embed(ptocAscendEmit ascendDispatchHeader ptoc_dispatch.hpp)
ptoc_embed(ptocAscendEmit ascendTableHeader ${PROJECT_SOURCE_DIR}/lib/Target/Ascend/Isa/ptoc_table.hpp)
# With a precompiled <string>, GCC 12 wrongly finds overruns in it.
set_source_files_properties(Recipes.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
