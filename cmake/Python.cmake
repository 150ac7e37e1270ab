# The Python package uses the libptocrt.so and the bin/ptoc in its own folder. build/python has all three, as links.
set(python_source ${PROJECT_SOURCE_DIR}/python/ptoc)
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${python_source} python/ptoc/*.py python/ptoc/*.pto
     python/ptoc/py.typed)
set(python_package ${PROJECT_BINARY_DIR}/python/ptoc)
# Where Debian's Python looks when the prefix is /usr.
set(python_destination lib/python3/dist-packages/ptoc)

file(REMOVE_RECURSE ${python_package})
foreach(file IN LISTS python_files)
  get_filename_component(folder ${file} DIRECTORY)
  file(MAKE_DIRECTORY ${python_package}/${folder})
  file(CREATE_LINK ${python_source}/${file} ${python_package}/${file} SYMBOLIC)
  install(FILES ${python_source}/${file} DESTINATION ${python_destination}/${folder})
endforeach()

# Links `folder`/`name` of the package to the file `built` of the build, and to `installed` once installed.
function(ptoc_link_into_package folder name built installed)
  file(MAKE_DIRECTORY ${python_package}/${folder})
  file(RELATIVE_PATH target ${python_package}/${folder} ${PROJECT_BINARY_DIR}/${built})
  file(CREATE_LINK ${target} ${python_package}/${folder}/${name} SYMBOLIC)
  file(RELATIVE_PATH target ${CMAKE_INSTALL_PREFIX}/${python_destination}/${folder} ${installed})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/package/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name} DESTINATION ${python_destination}/${folder})
endfunction()

get_target_property(abi ptocrt SOVERSION)
ptoc_link_into_package("" libptocrt.so lib/libptocrt.so ${CMAKE_INSTALL_FULL_LIBDIR}/libptocrt.so.${abi})
if(NOT PTOC_RUNTIME_ONLY)
  ptoc_link_into_package(bin ptoc bin/ptoc ${CMAKE_INSTALL_FULL_BINDIR}/ptoc)
endif()
