ptoc_add_library(Runtime ptocModule ptocSimulator ptocHostDevice ptocVendorDevice)
if(PTOC_SANITIZE STREQUAL "address")
  set_source_files_properties(Memory.cpp PROPERTIES COMPILE_DEFINITIONS PTOC_ADDRESS_SANITIZER)
endif()
