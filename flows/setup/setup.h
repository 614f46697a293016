// `pawl init`.
#pragma once

#include "flows/setup/workflows.h"

namespace pawl::flows::setup {

struct SetupOptions {
  std::string action;  // Empty if it is not known.
  std::vector<Runner> runners;
  int shards = 1;
  bool force = false;
  bool tries = true;  // A new pawl.yml is built and run once.
};

// Writes pawl.yml and the workflows at the root of the current repository. Without `force`, a file that
// exists is kept.
void set_up_repository(const SetupOptions& options);

}  // namespace pawl::flows::setup
