option(PTOC_WERROR "Treat warnings in the source as errors" ON)

# Include paths and warnings for one of the project's own targets.
function(ptoc_configure target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>
                                              $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # Contraction would make results depend on the C++ compiler's choices.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${PTOC_WERROR}>:-Werror>)
  # Without optimisation, GCC takes the placement new of LLVM's arena for a mismatch.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Debug>:-Wno-mismatched-new-delete>)
endfunction()

# ptoc_add_library(Name dependency...): the .cpp files of this folder as the library ptoc<Name>.
# A subfolder belongs to it too, unless it has a CMakeLists.txt of its own.
function(ptoc_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  file(GLOB other_libraries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other IN LISTS other_libraries)
    get_filename_component(folder ${other} DIRECTORY)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  add_library(ptoc${name} STATIC ${sources})
  ptoc_configure(ptoc${name})
  target_link_libraries(ptoc${name} PUBLIC ${ARGN})
  list(LENGTH sources count)
  if(count GREATER 5) # Precompiling takes as long as it saves in some four files.
    target_precompile_headers(ptoc${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
  endif()
  if(PTOC_SANITIZE)
    ptoc_instrument(ptoc${name})
  endif()
endfunction()

# ptoc_embed(target function file): defines `std::string_view ptoc::function()`, the bytes of `file`.
function(ptoc_embed target function file)
  get_filename_component(file ${file} ABSOLUTE)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/Embed.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
