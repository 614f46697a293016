function(pawl_target_defaults target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # g++ 12 raises -Wrestrict on sound uses of std::string (its bug 105329).
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                                           $<$<BOOL:${PAWL_WERROR}>:-Werror>)
endfunction()

# Every .cpp below `folder` is a source, so that a new file needs no edit here.
function(pawl_sources_in folder result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  # A cuda/ folder needs the toolkit, and has targets of its own.
  file(GLOB_RECURSE cuda_sources ${folder}/cuda/*.cpp)
  list(REMOVE_ITEM sources "" ${cuda_sources})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# The current folder as a static library. Further arguments go to target_link_libraries.
function(pawl_library target)
  pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR} sources)
  add_library(${target} STATIC ${sources})
  pawl_target_defaults(${target})
  target_link_libraries(${target} ${ARGN})
endfunction()

# The current folder as a program in bin/.
function(pawl_program target)
  pawl_sources_in(${CMAKE_CURRENT_SOURCE_DIR} sources)
  add_executable(${target} ${sources})
  pawl_target_defaults(${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

# A target's sources become one or two units, so that their common templates are compiled once. Names in unnamed
# namespaces must then differ within the target.
function(pawl_compile_together)
  if(NOT PAWL_UNITY)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 50)
    # g++ takes every file of a unit for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endforeach()
endfunction()
