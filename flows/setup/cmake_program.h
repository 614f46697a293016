// Works out, from a project's CMake files, which program a source is part of and how to build it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "flows/setup/source_tree.h"

namespace pawl::flows::setup {

struct CMakeProgram {
  // The folder of the outermost CMakeLists.txt, which is built in its build/.
  std::optional<fs::path> project;
  fs::path path;
  std::string target;  // If only CMake itself could tell the target, this is empty and `path` is a guess.
  // The options that the program needs to be built, such as -DBUILD_BENCHMARKS=ON.
  std::vector<std::string> settings;
};

// A CMake command: its name in lower case, and then its arguments.
using CMakeCall = std::vector<std::string>;

// Holds all the CMake files of a tree, parsed once.
class CMakeFiles {
 public:
  explicit CMakeFiles(const SourceTree& tree);

  // Returns the program that a C++ or CUDA file is part of.
  [[nodiscard]] CMakeProgram program_of(const fs::path& source) const;

 private:
  [[nodiscard]] std::vector<std::string> settings_for(const std::vector<fs::path>& lists,
                                                      const fs::path& source) const;

  const SourceTree& tree_;
  std::map<fs::path, std::vector<CMakeCall>> calls_;
  std::set<std::string> options_;
};

// Returns the command that builds these programs of one project, when run in the project's folder.
[[nodiscard]] std::string cmake_build(const std::vector<CMakeProgram>& programs);

}  // namespace pawl::flows::setup
