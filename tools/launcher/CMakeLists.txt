# The start of every binary that ptoc writes. It must need nothing but the C library where it runs.
add_executable(ptoc-launcher Main.cpp)
ptoc_configure(ptoc-launcher)
if(PTOC_SANITIZE)
  target_link_libraries(ptoc-launcher PRIVATE ptocLaunch)
  return()
endif()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.a OUTPUT_VARIABLE static_openmp
                OUTPUT_STRIP_TRAILING_WHITESPACE)
# Taken whole, so that the shared OpenMP library, which the devices name, is left with nothing to provide.
target_link_libraries(ptoc-launcher PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${static_openmp}>" ptocLaunch)
target_link_options(ptoc-launcher PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--as-needed
                    LINKER:--gc-sections)
