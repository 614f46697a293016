# pawl finds the Python package and the PyTorch suites beside itself. The build needs no Python.
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/sdk
     ${PROJECT_SOURCE_DIR}/sdk/python/*.py ${PROJECT_SOURCE_DIR}/sdk/python/py.typed)
foreach(file IN LISTS python_files)
  configure_file(${PROJECT_SOURCE_DIR}/sdk/${file} ${PROJECT_BINARY_DIR}/share/pawl/${file} COPYONLY)
endforeach()
# The package times GPU work with this library, which it finds in lib/pawl.
add_dependencies(pawl pawl_gpu)

set(torch_folder ${PROJECT_SOURCE_DIR}/benchmarks/torch)
file(GLOB_RECURSE torch_files CONFIGURE_DEPENDS RELATIVE ${torch_folder} ${torch_folder}/*.py)
foreach(file IN LISTS torch_files)
  configure_file(${torch_folder}/${file} ${PROJECT_BINARY_DIR}/share/pawl/python/${file} COPYONLY)
endforeach()

file(GLOB PAWL_TORCH_SUITES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/benchmarks/suites/torch*.yml)
foreach(suite IN LISTS PAWL_TORCH_SUITES)
  get_filename_component(name ${suite} NAME)
  configure_file(${suite} ${PROJECT_BINARY_DIR}/share/pawl/suites/${name} COPYONLY)
endforeach()
