// Stores runs. A run that the database cannot take is kept in a file until it can.
#pragma once

#include <optional>

#include "flows/project/project.h"

namespace pawl::flows {

// Opens the store if need be, and records the run and all that were kept. If that fails, the run is kept, and
// the EnvironmentError says where.
void store_run(const Project& project, std::optional<store::Store>& store, Run run);

// Records the runs that were kept. A run that cannot be recorded stays in its file, with a warning.
void store_kept_runs(const Project& project, store::Store& store);

}  // namespace pawl::flows
