// `pawl record` stores result files that were measured elsewhere.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// An override that is set replaces what the files say, except that a file with several commits keeps them.
struct RunOverrides {
  std::optional<std::string> project;
  std::optional<std::string> commit;
  std::optional<std::string> branch;
  std::optional<std::string> hardware;
};

// Stores every file's runs, or none. What a file leaves out comes from the checkout and this machine.
void record_files(const Project& project, const std::vector<std::string>& files,
                  const RunOverrides& overrides);

}  // namespace pawl::flows
