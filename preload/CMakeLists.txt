# Users' programs load this library, so it takes neither the C++ library nor the sanitizers along.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "" COMPILE_DEFINITIONS "")
add_library(pawl_watch MODULE watch.cpp)
pawl_target_defaults(pawl_watch)
target_compile_options(pawl_watch PRIVATE -fno-exceptions -fno-threadsafe-statics -U_FORTIFY_SOURCE)
target_link_options(pawl_watch PRIVATE -Wl,--as-needed)
target_link_libraries(pawl_watch PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(pawl_watch PROPERTIES OUTPUT_NAME pawl-watch LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pawl)
