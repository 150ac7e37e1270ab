# The installed tree. Each of its files finds the others by relative paths, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(templates ${PROJECT_SOURCE_DIR}/cmake/package)
set(generated ${PROJECT_BINARY_DIR}/package)
set(cmake_destination ${CMAKE_INSTALL_LIBDIR}/cmake/ptoc)

install(TARGETS ptocrt ptocrt-static EXPORT ptoc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/ptocrt.h TYPE INCLUDE)
if(NOT PTOC_RUNTIME_ONLY)
  install(TARGETS ptoc EXPORT ptoc)
  # For reading: the compiler has its own copy built in.
  install(DIRECTORY lib/Frontend/prelude DESTINATION ${CMAKE_INSTALL_DATADIR}/ptoc)
  install(FILES README.md TYPE DOC)
  install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
endif()

install(EXPORT ptoc NAMESPACE ptoc:: FILE ptocTargets.cmake DESTINATION ${cmake_destination})
write_basic_package_version_file(${generated}/ptocConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${templates}/ptocConfig.cmake ${generated}/ptocConfigVersion.cmake DESTINATION ${cmake_destination})

foreach(folder BINDIR INCLUDEDIR)
  file(RELATIVE_PATH relative_${folder} ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
get_target_property(static_libraries ptocrt-static INTERFACE_LINK_LIBRARIES)
list(JOIN static_libraries " -l" static_libraries)
configure_file(${templates}/ptocrt.pc.in ${generated}/ptocrt.pc @ONLY)
install(FILES ${generated}/ptocrt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
