# What pip builds: the runtime library that the wheel carries.
cmake_minimum_required(VERSION 3.25)
project(ptoc-wheel LANGUAGES NONE)

set(PTOC_RUNTIME "" CACHE FILEPATH "A built libptocrt.so to carry; by default it is built from this clone")
if(PTOC_RUNTIME)
  file(REAL_PATH ${PTOC_RUNTIME} runtime)
else()
  set(PTOC_RUNTIME_ONLY ON)
  set(PTOC_WERROR OFF)
  add_subdirectory(.. runtime)
  set(runtime $<TARGET_FILE:ptocrt>)
endif()
install(FILES ${runtime} DESTINATION ptoc RENAME libptocrt.so COMPONENT wheel)
