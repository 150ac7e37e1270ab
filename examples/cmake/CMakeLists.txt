# Builds two modules and a C program against an installed ptoc; `ctest` runs the program on each.
# If ptoc's prefix is not a standard one, name it in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.20)
project(centre LANGUAGES C)
enable_testing()

find_package(ptoc 0.1 REQUIRED)

add_executable(main main.c)
target_link_libraries(main PRIVATE ptoc::ptocrt-static) # Or ptoc::ptocrt, the shared library.

foreach(target host a2a3)
  ptoc_add_kernel(centre-${target} SOURCE centre.pto TARGET ${target} DEFINES WIDTH=64
                  INCLUDE_DIRECTORIES include)
  add_test(NAME ${target} COMMAND main $<TARGET_PROPERTY:centre-${target},PTOC_OUTPUT>)
endforeach()
