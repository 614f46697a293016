# Users' programs load these libraries, so they take neither the C++ library nor the sanitizers along.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "" COMPILE_DEFINITIONS "")
foreach(name watch turns)
  add_library(pawl_${name} MODULE ${name}.cpp)
  pawl_target_defaults(pawl_${name})
  target_compile_options(pawl_${name} PRIVATE -fno-exceptions -fno-threadsafe-statics -U_FORTIFY_SOURCE)
  target_link_options(pawl_${name} PRIVATE -Wl,--as-needed)
  target_link_libraries(pawl_${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(pawl_${name} PROPERTIES OUTPUT_NAME pawl-${name}
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pawl)
endforeach()
