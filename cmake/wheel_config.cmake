# A wheel installs this file into its environment's lib/cmake/pawl, under the name of each of the SDK's package files.
get_filename_component(pawl_file "${CMAKE_CURRENT_LIST_FILE}" NAME)
file(GLOB pawl_files "${CMAKE_CURRENT_LIST_DIR}/../../python3*/*-packages/pawl_ci/lib/cmake/pawl/${pawl_file}")
list(GET pawl_files 0 pawl_file)
include("${pawl_file}")
