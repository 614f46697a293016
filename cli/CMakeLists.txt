find_package(CLI11 REQUIRED)

pawl_program(pawl pawl_flows CLI11::CLI11)
add_dependencies(pawl pawl_watch pawl_turns pawl_probe)

include(${PROJECT_SOURCE_DIR}/cmake/action.cmake)
pawl_action_address(action)
set_source_files_properties(commands/init.cpp PROPERTIES COMPILE_DEFINITIONS PAWL_ACTION="${action}")

# The program writes its own completion scripts, for cmake/install.cmake.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(shell bash zsh fish)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/pawl.${shell})
    add_custom_command(TARGET pawl POST_BUILD COMMAND pawl completion ${shell} > ${script} BYPRODUCTS ${script}
                       VERBATIM)
  endforeach()
endif()
