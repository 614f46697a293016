# cuda_test: kernels/cuda/ compiled for the CPU against shim/, under ASan and UBSan. A NAME.cpp anywhere in
# shim/ stands in for kernels/cuda/NAME.cpp, and shim/ comes first on the include path.
set(kernels ${PROJECT_SOURCE_DIR}/kernels/cuda)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${kernels}/*.cpp ${kernels}/*.cu)
list(FILTER kernel_sources EXCLUDE REGEX "/cuda/portable/[^/]+$")
file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS shim/*.cpp)
foreach(file IN LISTS stand_ins)
  get_filename_component(name ${file} NAME)
  list(REMOVE_ITEM kernel_sources ${kernels}/${name})
endforeach()
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER test_sources EXCLUDE REGEX "/cuda/fixtures/[^/]+$")

set(device_sources ${kernel_sources} ${test_sources})
list(FILTER device_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${device_sources} PROPERTIES LANGUAGE CXX)

# A library, so that a test's own definition of a function is linked in place of the real one.
add_library(pawl_cuda_on_cpu STATIC EXCLUDE_FROM_ALL ${kernel_sources})
target_include_directories(pawl_cuda_on_cpu PUBLIC shim)
target_compile_options(pawl_cuda_on_cpu PUBLIC -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                                               -fno-omit-frame-pointer -fno-strict-aliasing)
target_link_options(pawl_cuda_on_cpu PUBLIC -fsanitize=address,undefined LINKER:--as-needed)
# The shared runtime, as the shim defines some of its functions again.
target_link_libraries(pawl_cuda_on_cpu PUBLIC pawl_portable_kernels CUDA::cublasLt CUDA::cudart)
pawl_target_defaults(pawl_cuda_on_cpu)
target_compile_options(pawl_cuda_on_cpu PUBLIC -Wno-unknown-pragmas)

if(test_sources)
  add_executable(cuda_test EXCLUDE_FROM_ALL ${test_sources})
  target_include_directories(cuda_test PRIVATE shim)
  pawl_test_program(cuda_test pawl_cuda_on_cpu pawl::benchmark)
endif()

# The build's own nvcc command, on a kernel that fits its registers and on one that does not.
foreach(values 4 96)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/weights-${values}.o)
  pawl_nvcc_command(command ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/weights.cu ${object} ${object}.ptxas ON
                    -DVALUES=${values})
  list(JOIN command "\n" lines)
  file(WRITE ${object}.command "${lines}")
endforeach()

# The model benchmarks on the shim, for tests/e2e/gpu/test_cuda_models.py.
set(benchmarks ${PROJECT_SOURCE_DIR}/benchmarks)
add_executable(simulated_models EXCLUDE_FROM_ALL ${stand_ins} ${benchmarks}/cuda/models.cpp
                                ${benchmarks}/models/definitions.cpp ${benchmarks}/support/parameters.cpp)
pawl_target_defaults(simulated_models)
target_link_libraries(simulated_models PRIVATE pawl_cuda_on_cpu pawl::benchmark_main)
set_target_properties(simulated_models PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(unit_tests simulated_models)
