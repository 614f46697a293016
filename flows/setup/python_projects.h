// Works out what a Python project's benchmarks need installed.
#pragma once

#include <string>
#include <vector>

#include "flows/setup/source_tree.h"

namespace pawl::flows::setup {

// Returns a command that installs the nearest package around `file`, so that each side has its own copy. The
// command also installs the project's requirements for tests and benchmarks, and the packages in `harness`.
// It is empty if there is nothing to install.
[[nodiscard]] std::string python_build(const SourceTree& tree, const fs::path& file,
                                       const std::vector<std::string>& harness);

}  // namespace pawl::flows::setup
