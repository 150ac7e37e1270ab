# The cores of the stand-in for an NPU, which compute on the built-in simulator.
add_library(stand-in-cores SHARED cores.cpp)
ptoc_configure(stand-in-cores)
target_link_libraries(stand-in-cores PRIVATE ptocSimulator ptocAscendEmit)
target_link_options(stand-in-cores PRIVATE LINKER:-z,nodelete)
