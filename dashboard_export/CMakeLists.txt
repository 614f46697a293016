find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib>=0.11)
find_file(PAWL_CHART_JS NAMES chart.min.js PATHS /usr/share/javascript/chart.js PATH_SUFFIXES share/javascript/chart.js
          DOC "Chart.js 3, minified")
if(NOT PAWL_CHART_JS)
  message(FATAL_ERROR "Chart.js 3 was not found: install libjs-chart.js, or set PAWL_CHART_JS to its chart.min.js")
endif()

pawl_library(pawl_dashboard_export PUBLIC pawl_core pawl_regress PRIVATE PkgConfig::HTTPLIB Threads::Threads)

# The pages are built into the program, so that the pages and the data are always of one version.
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
pawl_embed(pawl_dashboard_export site.inc ${CMAKE_CURRENT_SOURCE_DIR}/site/*)
pawl_embed(pawl_dashboard_export chart_library.inc ${PAWL_CHART_JS})
