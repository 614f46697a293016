find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PQXX REQUIRED IMPORTED_TARGET libpqxx>=6.4)
pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq>=12)

pawl_library(pawl_regress PUBLIC pawl_core PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::PQXX PkgConfig::PQ)

# It stays an object of its own, which evaluation/current_postgres.py builds again for another libpqxx.
set_source_files_properties(store/postgres/connection.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# libpqxx 7 is built as C++17, and under C++20 its headers declare functions that it lacks.
if(PQXX_VERSION VERSION_LESS 8)
  set_source_files_properties(store/postgres/connection.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
pawl_embed(pawl_regress migrations.inc ${CMAKE_CURRENT_SOURCE_DIR}/store/migrations/*.sql)
