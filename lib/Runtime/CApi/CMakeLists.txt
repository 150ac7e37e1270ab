ptoc_add_library(CApi ptocRuntime ptocProfile)
target_compile_definitions(ptocCApi PRIVATE PTOC_VERSION="${PROJECT_VERSION}")

# Each form of libptocrt holds every part of the runtime, so that a user links one file.
set(parts ptocCApi ptocRuntime ptocSimulator ptocVendorDevice ptocEmulator ptocAscendBuild ptocAscendEmit
          ptocAscendIsa ptocDevice ptocHostDevice ptocHostImage ptocModule ptocSupport ptocProfile)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(ptocrt-static STATIC ${objects})
add_library(ptocrt SHARED ${objects})
set_target_properties(ptocrt ptocrt-static PROPERTIES OUTPUT_NAME ptocrt LINKER_LANGUAGE CXX)
# A C compiler links none of these by itself.
target_link_libraries(ptocrt-static INTERFACE stdc++ gomp m pthread dl)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(ptocrt PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${exports})
target_link_libraries(ptocrt PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# It is never unloaded, because the threads of OpenMP outlive a launch.
target_link_options(ptocrt PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
if(NOT PTOC_SANITIZE) # A sanitizer's functions come from the program.
  target_link_options(ptocrt PRIVATE LINKER:--no-undefined)
endif()
