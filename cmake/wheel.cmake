# What a wheel has beyond the installed prefix, which is its package pawl_ci.
install(FILES ${CMAKE_CURRENT_LIST_DIR}/../cli/launcher.py DESTINATION . RENAME __init__.py COMPONENT tracker)
if(PAWL_LICENSES)
  install(DIRECTORY ${PAWL_LICENSES}/ DESTINATION share/pawl/licenses COMPONENT tracker)
endif()
# CMake looks for a package beside each folder of the PATH, and so in the environment that has the program.
foreach(name pawlConfig.cmake pawlConfigVersion.cmake)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/wheel_config.cmake DESTINATION ${SKBUILD_DATA_DIR}/lib/cmake/pawl
          RENAME ${name} COMPONENT sdk)
endforeach()
# conda-forge's compiler makes each library search its own folder, which on a user's machine may be anyone's.
install(CODE [[
  file(GLOB libraries "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/pawl/libpawl-*.so")
  foreach(library IN LISTS libraries)
    file(RPATH_REMOVE FILE "${library}")
  endforeach()]] COMPONENT tracker)
