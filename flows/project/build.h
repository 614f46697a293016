// Runs pawl.yml's `build` in the checkout or in a worktree, and sets the variables of each.
#pragma once

#include <chrono>

#include "flows/project/project.h"
#include "runner/measure/process_watch.h"

namespace pawl::flows {

// Returns the variables for the side whose copy of the project is at `root`. A variable that points into the
// user's checkout is made to point into that copy, if the copy has the same path.
[[nodiscard]] TextMap side_environment(const Project& project, const fs::path& root);

// When a build ran, by the clock that dates files.
struct BuildSpan {
  std::chrono::nanoseconds start{};
  std::chrono::nanoseconds end{};

  [[nodiscard]] bool has_written(const fs::path& file) const;
};

// Runs `config.build`, if there is one, in `root`. `files` logs the files that the build uses. Throws
// EnvironmentError.
BuildSpan run_build(const Project& project, const Config& config, const fs::path& root,
                    const runner::FileWatch* files = nullptr);

}  // namespace pawl::flows
