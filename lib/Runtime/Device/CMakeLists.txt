ptoc_add_library(Device ptocModule OpenMP::OpenMP_CXX)
