# With PAWL_FUZZ, the libFuzzer program. Without it, a test that replays its seeds and findings.
pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR}/targets sources)
# Parsers that need nothing else of their own large libraries.
set(lone_parsers
    benchmarks/resources/ptxas_report.cpp cli/parser.cpp cli/sanitize_output.cpp dashboard_export/hosting/server_address.cpp
    dashboard_export/hosting/site_list.cpp flows/github/event.cpp flows/setup/cmake_program.cpp flows/setup/detectors.cpp
    flows/setup/python_projects.cpp flows/setup/quoting.cpp flows/setup/source_tree.cpp kernels/quant/recipe_name.cpp)
list(TRANSFORM lone_parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL target.cpp round_trips.cpp ${sources} ${lone_parsers})
pawl_target_defaults(fuzz_targets)
target_link_libraries(fuzz_targets PUBLIC pawl_core pawl_overhead pawl_runner pawl_regress pawl::benchmark)

# An object library in both builds, so that it is linted.
add_library(fuzz_driver OBJECT EXCLUDE_FROM_ALL driver.cpp mutation.cpp)
pawl_target_defaults(fuzz_driver)
target_link_libraries(fuzz_driver PUBLIC fuzz_targets)

if(PAWL_FUZZ)
  add_executable(pawl-fuzz EXCLUDE_FROM_ALL)
  target_link_libraries(pawl-fuzz PRIVATE fuzz_driver)
  target_link_options(pawl-fuzz PRIVATE -fsanitize=fuzzer)
  target_compile_options(pawl_benchmark PRIVATE -Wno-inline-namespace-reopened-noninline)
else()
  add_executable(fuzz_test EXCLUDE_FROM_ALL replay_test.cpp)
  pawl_test_program(fuzz_test fuzz_targets)
  target_compile_definitions(fuzz_test PRIVATE PAWL_FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(fuzz_test PRIVATE -O0)
  target_compile_options(fuzz_targets PRIVATE -O0)
  add_dependencies(unit_tests fuzz_driver)
endif()
