# find_package(ptoc) gives the compiler ptoc::ptoc, the libraries ptoc::ptocrt and ptoc::ptocrt-static, and:
#
#   ptoc_add_kernel(<name> SOURCE <file> [TARGET a2a3|a5|host] [EMIT <kind>] [OUTPUT <path>]
#                   [DEFINES <NAME=VALUE>...] [INCLUDE_DIRECTORIES <folder>...] [OPTIONS <option>...])
#
# This adds the target <name> to `all`. It compiles the file, by default to the module <name>.ptom in the current
# binary folder, and again whenever a file that it read or the compiler changes. The property PTOC_OUTPUT of the
# target is the output's full path.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(ptoc_FOUND FALSE)
  set(ptoc_NOT_FOUND_MESSAGE "ptoc needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/ptocTargets.cmake")

function(ptoc_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;TARGET;EMIT;OUTPUT" "DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ptoc_add_kernel(${name}): unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCE)
    message(FATAL_ERROR "ptoc_add_kernel(${name}): SOURCE is missing")
  elseif(NOT TARGET ptoc::ptoc)
    message(FATAL_ERROR "ptoc_add_kernel(${name}): this installation has only the runtime, not the compiler")
  endif()

  if(NOT DEFINED arg_EMIT)
    set(arg_EMIT module)
  endif()
  if(NOT DEFINED arg_OUTPUT)
    if(arg_EMIT STREQUAL "module")
      set(arg_OUTPUT ${name}.ptom)
    elseif(arg_EMIT STREQUAL "exe")
      set(arg_OUTPUT bin/${name}) # Under Ninja and Make, the bare name is the target's.
    elseif(arg_EMIT STREQUAL "kernels")
      set(arg_OUTPUT ${name}.kernels)
    else()
      set(arg_OUTPUT ${name}.${arg_EMIT}.ptog)
    endif()
  endif()
  cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(GET arg_OUTPUT PARENT_PATH output_folder)

  set(options "--emit=${arg_EMIT}")
  if(DEFINED arg_TARGET)
    list(APPEND options "--target=${arg_TARGET}")
  endif()
  list(TRANSFORM arg_DEFINES PREPEND -D)
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND options "-I${folder}")
  endforeach()

  add_custom_command(
    OUTPUT "${arg_OUTPUT}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
    COMMAND ptoc::ptoc "${arg_SOURCE}" ${options} ${arg_DEFINES} ${arg_OPTIONS} -o "${arg_OUTPUT}"
            -MD -MF "${arg_OUTPUT}.d"
    DEPENDS "${arg_SOURCE}" ptoc::ptoc
    DEPFILE "${arg_OUTPUT}.d"
    COMMENT "Compiling kernel ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${arg_OUTPUT}")
  set_target_properties(${name} PROPERTIES PTOC_OUTPUT "${arg_OUTPUT}")
  if(arg_EMIT STREQUAL "exe")
    set_property(TARGET ${name} PROPERTY ADDITIONAL_CLEAN_FILES "${arg_OUTPUT}.kernels")
  endif()
endfunction()
