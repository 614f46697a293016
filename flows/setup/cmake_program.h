#pragma once

#include "flows/setup/source_tree.h"

namespace pawl::flows::setup {

struct CMakeProgram {
  std::optional<fs::path> project;  // The folder of the outermost CMakeLists.txt. It is built in its build/.
  fs::path path;
  std::string target;  // It is empty, and the path a guess, if only CMake itself could tell it.
  std::vector<std::string>
      settings;  // Options, such as -DBUILD_BENCHMARKS=ON, without which it is not built.
};

// The program that a C++ or CUDA file is part of.
[[nodiscard]] CMakeProgram program_of(const SourceTree& tree, const fs::path& source);

// The command that builds those programs of one project, in its folder.
[[nodiscard]] std::string cmake_build(const std::vector<CMakeProgram>& programs);

}  // namespace pawl::flows::setup
