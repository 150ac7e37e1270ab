ptoc_add_library(AscendEmit ptocAscendIsa)
ptoc_embed(ptocAscendEmit ascendKernelHeader ptoc_kernel.hpp)
ptoc_embed(ptocAscendEmit ascendDispatchHeader ptoc_dispatch.hpp)
ptoc_embed(ptocAscendEmit ascendTableHeader ${PROJECT_SOURCE_DIR}/lib/Module/Ascend/ptoc_table.hpp)
