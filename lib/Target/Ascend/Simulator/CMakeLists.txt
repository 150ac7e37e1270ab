ptoc_add_library(Simulator ptocAscendIsa ptocDevice ptocVendorDevice OpenMP::OpenMP_CXX)
# Neither flag changes a value; without them GCC leaves square roots, rounding and selects scalar.
target_compile_options(ptocSimulator PRIVATE -fno-math-errno -fno-trapping-math)
