#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// Each one that is set replaces what the files say, but a history keeps its commits.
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
