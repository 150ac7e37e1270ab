# The Python package loads the libptocrt.so in its own folder. build/python has both, as links.
file(GLOB python_files CONFIGURE_DEPENDS python/ptoc/*.py python/ptoc/py.typed)
set(python_package ${PROJECT_BINARY_DIR}/python/ptoc)
file(REMOVE_RECURSE ${python_package})
file(MAKE_DIRECTORY ${python_package})
foreach(file IN LISTS python_files)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${python_package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../lib/libptocrt.so ${python_package}/libptocrt.so SYMBOLIC)

# Installed where Debian's Python looks when the prefix is /usr.
set(python_destination lib/python3/dist-packages/ptoc)
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_PREFIX}/${python_destination} ${CMAKE_INSTALL_FULL_LIBDIR})
get_target_property(abi ptocrt SOVERSION)
cmake_path(APPEND library_folder libptocrt.so.${abi} OUTPUT_VARIABLE library)
file(CREATE_LINK ${library} ${PROJECT_BINARY_DIR}/package/libptocrt.so SYMBOLIC)
install(FILES ${python_files} ${PROJECT_BINARY_DIR}/package/libptocrt.so DESTINATION ${python_destination})
