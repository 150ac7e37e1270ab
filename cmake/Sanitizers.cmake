# Instrumented builds, which need Clang. scripts/sanitize and scripts/fuzz make them.
set(PTOC_SANITIZE "" CACHE STRING "address (with undefined behaviour, and coverage for the fuzzers) or thread")
if(NOT PTOC_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
# Instrumented loops are not vectorised, and libstdc++ 12 calls a function that it has deprecated.
add_compile_options(-Wno-pass-failed -Wno-deprecated-declarations)
if(PTOC_SANITIZE STREQUAL "address")
  # A null pointer faults and ASan knows the size of each object; those checks would only slow the build.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,object-size,vptr -fno-sanitize-recover=all)
  # The test of each index also finds overruns that stay inside an allocation.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # LLVM's arena poisons its slabs under ASan. Its library, built without, must keep its own copy of that code.
  add_compile_definitions(BumpPtrAllocatorImpl=PoisoningBumpPtrAllocator)
elseif(PTOC_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "PTOC_SANITIZE must be address or thread, not '${PTOC_SANITIZE}'")
endif()
add_compile_options(${sanitizers})
add_link_options(${sanitizers})

# LLVM's OpenMP library tells TSan of its barriers through Archer; GCC's cannot. Debian's default
# version is taken, because two versions cannot be installed together.
set(OpenMP_CXX_FLAGS -fopenmp=libomp)
set(OpenMP_CXX_LIB_NAMES omp)
find_library(OpenMP_omp_LIBRARY libomp.so.5 REQUIRED)

# What an instrumented build adds to one of the project's libraries.
function(ptoc_instrument library)
  # Coverage would slow the loops over elements several times over.
  if(PTOC_SANITIZE STREQUAL "address" AND NOT library MATCHES "Simulator|Interpreter")
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
