add_custom_target(fuzzers)

# ptoc_add_fuzzer(name SOURCES file... LIBRARIES library...): the libFuzzer program fuzz-<name>.
function(ptoc_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES")
  if(PTOC_SANITIZE STREQUAL "address")
    add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${fuzzer_SOURCES})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
  else()
    # Never built: it gives clang-tidy the compile commands.
    add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL ${fuzzer_SOURCES})
  endif()
  ptoc_configure(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE ${fuzzer_LIBRARIES})
endfunction()

add_library(fuzzText OBJECT EXCLUDE_FROM_ALL Compile.cpp TextMutator.cpp)
ptoc_configure(fuzzText)
target_link_libraries(fuzzText PUBLIC ptocCompiler)

ptoc_add_fuzzer(source SOURCES Source.cpp LIBRARIES fuzzText)
ptoc_add_fuzzer(graph SOURCES Graph.cpp LIBRARIES fuzzText)
ptoc_add_fuzzer(module SOURCES Module.cpp LIBRARIES ptocCApi ptocAscendEmit)
ptoc_add_fuzzer(tensors SOURCES Tensors.cpp LIBRARIES ptocLaunch)
