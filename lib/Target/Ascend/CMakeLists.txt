ptoc_add_library(Ascend ptocPasses ptocTarget ptocAscendIsa ptocAscendEmit)
# With a precompiled <string>, GCC 12 wrongly finds overruns in these.
set_source_files_properties(Lower/CheckOnDevice.cpp Lower/Legalize/Stores.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
