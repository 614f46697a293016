// Finds the compilers and flags that a project's build would use, which a `command:` does not report itself.
#pragma once

#include "core/config/config.h"
#include "core/git/repository.h"

namespace pawl::flows {

// Gives parts of a toolchain, such as {"c++": "c++ (Debian 12.2.0-14) 12.2.0", "flags": "none"}, for the
// languages that the checkout has sources in. `folder` is where the build runs.
[[nodiscard]] TextMap build_tools(const Repository& checkout, const fs::path& folder, const Config& config);

// Returns a digest of all that is outside the commit and may affect a build: the tools, the system's
// libraries, and every variable except those that name the job or the terminal.
[[nodiscard]] std::string build_surroundings(const Repository& checkout, const Config& config);

}  // namespace pawl::flows
