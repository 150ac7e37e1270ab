add_executable(ptoc Main.cpp)
ptoc_configure(ptoc)
target_compile_definitions(ptoc PRIVATE PTOC_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptoc PRIVATE ptocCommands CLI11::CLI11)
# Binding to the shared C++ library would take a good part of a small compile.
if(NOT PTOC_SANITIZE)
  target_link_options(ptoc PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:--gc-sections)
endif()
