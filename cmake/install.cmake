# pawl finds its built-in worker and suites relative to itself, so the folders below the prefix are fixed.
include(CMakePackageConfigHelpers)

# lib/pawl holds the libraries that benchmarks load or preload, and those that a release brings along.
set_target_properties(pawl PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/pawl" INSTALL_RPATH_USE_LINK_PATH ON
                                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS pawl DESTINATION bin COMPONENT tracker)
install(TARGETS pawl_watch pawl_turns pawl_probe pawl_gpu DESTINATION lib/pawl COMPONENT tracker)
file(CONFIGURE OUTPUT version CONTENT "${PROJECT_VERSION}\n")
install(FILES ${PROJECT_BINARY_DIR}/version DESTINATION share/pawl COMPONENT tracker)
# Chart.js is built into the program.
install(FILES /usr/share/doc/libjs-chart.js/copyright DESTINATION share/pawl/licenses RENAME libjs-chart.js
        COMPONENT tracker OPTIONAL)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/pawl COMPONENT manual)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/pawl COMPONENT manual)

if(NOT CMAKE_CROSSCOMPILING)
  set(scripts ${PROJECT_BINARY_DIR}/cli)
  install(FILES ${scripts}/pawl.bash DESTINATION share/bash-completion/completions RENAME pawl COMPONENT tracker)
  install(FILES ${scripts}/pawl.fish DESTINATION share/fish/vendor_completions.d COMPONENT tracker)
  # Debian's zsh reads site-functions only below /usr/local.
  install(CODE "
    set(folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\" AND EXISTS /etc/debian_version)
      set(folder vendor-completions)
    endif()
    file(INSTALL \"${scripts}/pawl.zsh\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/\${folder}\" RENAME _pawl)"
          COMPONENT tracker)
endif()

install(TARGETS pawl_benchmark pawl_benchmark_main EXPORT pawl_sdk ARCHIVE DESTINATION lib COMPONENT sdk
        INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sdk/include/ DESTINATION include COMPONENT sdk)
install(EXPORT pawl_sdk NAMESPACE pawl:: FILE pawlConfig.cmake DESTINATION lib/cmake/pawl COMPONENT sdk)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/pawlConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pawlConfigVersion.cmake DESTINATION lib/cmake/pawl COMPONENT sdk)

# Python workers and prefixes need these, with or without the native benchmarks.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sdk/python/pawl ${PROJECT_SOURCE_DIR}/benchmarks/torch/pawl_benchmarks
        DESTINATION share/pawl/python COMPONENT tracker PATTERN __pycache__ EXCLUDE)
install(FILES ${PAWL_TORCH_SUITES} DESTINATION share/pawl/suites COMPONENT tracker)

if(TARGET pawl-benchmarks)
  set_target_properties(pawl-benchmarks PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pawl-benchmarks DESTINATION bin COMPONENT benchmarks)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/benchmarks/suites DESTINATION share/pawl COMPONENT benchmarks
          PATTERN "torch*" EXCLUDE)
endif()

# `./dev run` may not have built these.
if(PAWL_HAS_CUDA)
  set_target_properties(pawl-benchmarks-cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pawl-benchmarks-cuda DESTINATION bin COMPONENT cuda OPTIONAL)
  install(DIRECTORY ${PAWL_PTXAS_FOLDER} DESTINATION share/pawl COMPONENT cuda OPTIONAL)
endif()
