ptoc_add_library(HostDevice ptocModule ptocHostImage OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
