ptoc_add_library(HostDevice ptocModule ptocHostImage OpenMP::OpenMP_CXX)
