#pragma once

#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// The project's runs that fit the query, oldest first. Where there are none it says why, and throws
// InputError for a name that is misspelt.
[[nodiscard]] std::vector<Run> read_history(const Project& project, store::HistoryQuery query);

}  // namespace pawl::flows
