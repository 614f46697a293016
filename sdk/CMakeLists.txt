pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR}/src sources)
list(FILTER sources EXCLUDE REGEX "/gpu/c_library[.]cpp$")
add_library(pawl_benchmark STATIC ${sources})
add_library(pawl_benchmark_main STATIC main.cpp)

target_include_directories(pawl_benchmark PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# The headers only, so that a user's project need not find the package.
target_include_directories(pawl_benchmark SYSTEM PRIVATE
                           $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_features(pawl_benchmark PUBLIC cxx_std_20)
target_link_options(pawl_benchmark INTERFACE -pthread)
target_link_libraries(pawl_benchmark INTERFACE ${CMAKE_DL_LIBS})
target_link_libraries(pawl_benchmark_main PUBLIC pawl_benchmark)

foreach(name benchmark benchmark_main)
  pawl_target_defaults(pawl_${name})
  set_target_properties(pawl_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  add_library(pawl::${name} ALIAS pawl_${name})
endforeach()

# With -Dpawl_DIR=<this build folder>, find_package(pawl) gives both targets.
export(TARGETS pawl_benchmark pawl_benchmark_main NAMESPACE pawl:: FILE ${PROJECT_BINARY_DIR}/pawlConfig.cmake)

# libpawl-gpu.so is the same GPU timing behind a C interface, for the Python package.
pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR}/src/gpu gpu_sources)
list(FILTER gpu_sources EXCLUDE REGEX "/gpu/device[.]cpp$")
add_library(pawl_gpu MODULE ${gpu_sources})
# Python cannot load a library that needs the sanitizers, so the folder's options are dropped.
set_target_properties(pawl_gpu PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "" OUTPUT_NAME pawl-gpu
                                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pawl)
pawl_target_defaults(pawl_gpu)
target_include_directories(pawl_gpu PRIVATE include)
target_link_libraries(pawl_gpu PRIVATE ${CMAKE_DL_LIBS})
set(exports ${CMAKE_CURRENT_BINARY_DIR}/pawl_gpu.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: pawl_gpu_*; local: *; };\n")
target_link_options(pawl_gpu PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
# A Python from conda may already have loaded an older C++ library than the compiler's.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ PAWL_HAS_STATIC_LIBSTDCXX)
if(PAWL_HAS_STATIC_LIBSTDCXX)
  target_link_options(pawl_gpu PRIVATE -static-libstdc++)
endif()
