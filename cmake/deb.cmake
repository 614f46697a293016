# `cpack` in the build folder writes one .deb with all that `cmake --install` installs, but for the CUDA worker:
# its libraries come from no package that the .deb could depend on.
set(PAWL_MAINTAINER "The pawl maintainers" CACHE STRING "The Maintainer field of the .deb")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "${PAWL_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "performance regression tracker for CI")
set(CPACK_PACKAGE_DESCRIPTION "pawl measures a commit, keeps the result in PostgreSQL, and says whether the
commit made anything slower, larger or less accurate.")
# Whatever the umask. The programs keep their symbols, as counts name the built-in functions by them.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)

foreach(component tracker manual sdk benchmarks)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} pawl ${component} /)
endforeach()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CI installs without recommendations, and a plain `pawl ci` needs all of these.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, git (>= 1:2.31), postgresql (>= 12), valgrind")
# For benchmarks written with the SDKs.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.22), g++ (>= 4:11) | clang (>= 1:14), make | ninja-build, python3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/prerm)

include(CPack)
