add_library(unitMain STATIC EXCLUDE_FROM_ALL Main.cpp)
target_link_libraries(unitMain PUBLIC Catch2::Catch2)
target_compile_options(unitMain PUBLIC -O0)
add_custom_target(unit-tests)

# Each folder here tests the library of the same name, as the program unit-<Folder>.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
foreach(test IN LISTS tests)
  get_filename_component(folder ${test} DIRECTORY)
  if(NOT TARGET unit-${folder})
    add_executable(unit-${folder} EXCLUDE_FROM_ALL)
    target_link_libraries(unit-${folder} PRIVATE ptoc${folder} unitMain)
    set_target_properties(unit-${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    add_dependencies(unit-tests unit-${folder})
  endif()
  target_sources(unit-${folder} PRIVATE ${test})
endforeach()

# These tests run the code that they compile.
target_link_libraries(unit-Host PRIVATE ptocHostDevice)
target_link_libraries(unit-Emulator PRIVATE ptocAscendBuild)

set_source_files_properties(Commands/MutationTest.cpp PROPERTIES COMPILE_DEFINITIONS
                            PTOC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# It fills and compares all of UB for each case.
set_source_files_properties(Emulator/SweepTest.cpp Emulator/SweepCases.cpp PROPERTIES COMPILE_OPTIONS -O1)
# It compares every pair of a task's accesses.
set_source_files_properties(Commands/Oracle.cpp PROPERTIES COMPILE_OPTIONS -O2)
