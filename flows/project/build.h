// Running pawl.yml's `build` in the checkout or in a worktree, and the variables that each gets.
#pragma once

#include <chrono>

#include "flows/project/project.h"
#include "runner/measure/process_watch.h"

namespace pawl::flows {

// The variables of the side whose copy of the project is at `root`. A variable that points into the user's
// checkout points into that copy instead, where the copy has the same path.
[[nodiscard]] TextMap side_environment(const Project& project, const fs::path& root);

// When a build ran, by the clock of files.
struct BuildSpan {
  std::chrono::nanoseconds start{};
  std::chrono::nanoseconds end{};

  [[nodiscard]] bool has_written(const fs::path& file) const;
};

// Runs `config.build` in `root`, if there is one, and logs what it uses in `files`. Throws EnvironmentError.
BuildSpan run_build(const Project& project, const Config& config, const fs::path& root,
                    const runner::FileWatch* files = nullptr);

}  // namespace pawl::flows
