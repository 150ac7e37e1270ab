find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
include(CheckIncludeFile)
check_include_file(dlpack/dlpack.h PTOC_HAVE_DLPACK)
if(NOT PTOC_HAVE_DLPACK)
  unset(PTOC_HAVE_DLPACK CACHE) # The next run looks again.
  message(FATAL_ERROR "The C compiler cannot find dlpack/dlpack.h; on Debian, install libdlpack-dev")
endif()
if(PTOC_RUNTIME_ONLY)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(Catch2 2 QUIET) # Only the unit tests need it.

# libarchive reads .npz files. It is linked statically, as a compiled binary may need only the C library.
add_library(Zip::Reader INTERFACE IMPORTED)
foreach(name archive z bz2 lzma zstd)
  find_library(PTOC_STATIC_${name} lib${name}.a REQUIRED)
  target_link_libraries(Zip::Reader INTERFACE ${PTOC_STATIC_${name}})
endforeach()

# Only Support and ADT are used, statically: loading all of libLLVM would cost more than a compile.
set(PTOC_LLVM_ROOT /usr/lib/llvm-19 CACHE PATH "Where LLVM 19 is installed")
find_library(LLVM_SUPPORT_LIBRARY libLLVMSupport.a PATHS ${PTOC_LLVM_ROOT}/lib NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_DEMANGLE_LIBRARY libLLVMDemangle.a PATHS ${PTOC_LLVM_ROOT}/lib NO_DEFAULT_PATH REQUIRED)
add_library(LLVM::Support INTERFACE IMPORTED)
target_include_directories(LLVM::Support INTERFACE ${PTOC_LLVM_ROOT}/include)
target_compile_definitions(LLVM::Support INTERFACE PTOC_USES_LLVM)
target_link_libraries(LLVM::Support INTERFACE ${LLVM_SUPPORT_LIBRARY} ${LLVM_DEMANGLE_LIBRARY})
