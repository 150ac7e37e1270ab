ptoc_add_library(Support ${CMAKE_DL_LIBS})
if(PTOC_SANITIZE STREQUAL "address")
  set_source_files_properties(Memory.cpp PROPERTIES COMPILE_DEFINITIONS PTOC_ADDRESS_SANITIZER)
endif()
