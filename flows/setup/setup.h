// Runs `pawl init`.
#pragma once

#include "flows/setup/workflows.h"

namespace pawl::flows::setup {

struct SetupOptions {
  std::string action;  // Where the workflows find pawl's action. It is empty if that is not known.
  std::vector<Runner> runners;
  std::vector<Runner> gpus;
  int shards = 1;
  Dashboard dashboard = Dashboard::none;
  bool force = false;
  bool tries = true;  // Whether a new pawl.yml is built and run once.
};

// Writes pawl.yml and the workflows at the root of the current repository. Without `force`, a file that
// exists is kept.
void set_up_repository(const SetupOptions& options);

}  // namespace pawl::flows::setup
