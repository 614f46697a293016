find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

add_custom_target(gtest_programs)
# Those, and the programs that the end-to-end tests run.
add_custom_target(unit_tests)
add_dependencies(unit_tests gtest_programs)

# Further arguments are the libraries under test.
function(pawl_test_program target)
  pawl_target_defaults(${target})
  target_link_libraries(${target} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY}
                                          nlohmann_json::nlohmann_json)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST
                       PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
  add_dependencies(gtest_programs ${target})
endfunction()

# tests/FOLDER/*.cpp becomes the program tests/FOLDER_test in the build folder.
function(pawl_unit_tests folder)
  pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR}/${folder} sources)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test EXCLUDE_FROM_ALL ${sources})
  pawl_test_program(${folder}_test pawl_${folder})
  pawl_compile_together(${folder}_test)
  # Optimising test bodies doubles their build time and proves nothing more.
  target_compile_options(${folder}_test PRIVATE -O0)
endfunction()

foreach(folder core overhead runner regress dashboard_export flows kernels graph)
  if(TARGET pawl_${folder})
    pawl_unit_tests(${folder})
  endif()
endforeach()

if(NOT PAWL_FUZZ)
  add_subdirectory(fuzz)
endif()

if(PAWL_HAS_CUDA)
  add_subdirectory(cuda)
  add_subdirectory(gpu_timing)
endif()


if(TARGET kernels_test)
  target_sources(kernels_test PRIVATE ${PROJECT_SOURCE_DIR}/examples/recipe/e5m2wo.cpp)
endif()

# Programs that the end-to-end tests run. The example is here so that the linter knows its flags.
add_executable(misbehaving_worker EXCLUDE_FROM_ALL workers/misbehaving.cpp)
add_executable(paired_worker EXCLUDE_FROM_ALL workers/paired.cpp)
add_executable(example_worker EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/cpp-sdk/benchmarks.cpp)
foreach(target misbehaving_worker paired_worker example_worker)
  pawl_target_defaults(${target})
  target_compile_options(${target} PRIVATE -O2)
  target_link_libraries(${target} PRIVATE pawl::benchmark_main)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(unit_tests ${target})
endforeach()

# Its test builds it as a user would. It is a target here only so that the linter knows its flags.
add_library(google_benchmark_example OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/examples/google-benchmark/benchmarks.cpp)

# Likewise for the programs that the speed evaluations build.
file(GLOB peer_sources ${PROJECT_SOURCE_DIR}/evaluation/peers/*.cpp ${PROJECT_SOURCE_DIR}/evaluation/small_suite/*.cpp)
add_library(evaluation_peers OBJECT EXCLUDE_FROM_ALL ${peer_sources})
target_link_libraries(evaluation_peers PRIVATE pawl::benchmark)

if(TARGET pawl_graph)
  add_subdirectory(${PROJECT_SOURCE_DIR}/evaluation/onednn_peer onednn_peer EXCLUDE_FROM_ALL)
  add_dependencies(unit_tests pawl-onednn-peer)
endif()
