find_package(CURL REQUIRED)
find_package(date REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp REQUIRED)
# The target gained its namespace in yaml-cpp 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
# These two are headers alone, whose CMake packages differ from version to version.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

pawl_library(pawl_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json
             PRIVATE CURL::libcurl date::date ICU::uc OpenSSL::Crypto yaml-cpp::yaml-cpp)
target_include_directories(pawl_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR})
target_compile_definitions(pawl_core INTERFACE PAWL_VERSION="${PROJECT_VERSION}")
