# The library is one header, which Debian splits into a header and a shared library.
find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB QUIET IMPORTED_TARGET cpp-httplib>=0.11)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_file(PAWL_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js DOC "Chart.js 3, minified" REQUIRED)

pawl_library(pawl_dashboard_export PUBLIC pawl_core pawl_regress
             PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::HTTPLIB> Threads::Threads)
target_include_directories(pawl_dashboard_export SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})

# The pages are built into the program, so that the pages and the data are always of one version.
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
pawl_embed(pawl_dashboard_export site.inc ${CMAKE_CURRENT_SOURCE_DIR}/site/*)
pawl_embed(pawl_dashboard_export chart_library.inc ${PAWL_CHART_JS})
