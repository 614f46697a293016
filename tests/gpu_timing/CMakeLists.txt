# A stand-in for the driver and NVML, and a worker that runs on it, for tests/e2e/gpu/test_gpu_timing.py.
set(folder ${PROJECT_BINARY_DIR}/tests/driver_stand_in)
add_library(driver_stand_in SHARED EXCLUDE_FROM_ALL driver_stand_in.cpp)
target_include_directories(driver_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(driver_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_command(TARGET driver_stand_in POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${folder}/libnvidia-ml.so.1)

add_executable(gpu_worker EXCLUDE_FROM_ALL worker.cpp)
target_link_libraries(gpu_worker PRIVATE pawl::benchmark_main driver_stand_in)
set_target_properties(gpu_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(target driver_stand_in gpu_worker)
  pawl_target_defaults(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
add_dependencies(unit_tests gpu_worker)
