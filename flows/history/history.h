// Reading stored runs for `pawl history`, `detect` and `backtest`.
#pragma once

#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// Returns the project's runs that fit the query, oldest first. If no run fits, the log says why, and a
// misspelt name throws InputError.
[[nodiscard]] std::vector<Run> read_history(const Project& project, store::HistoryQuery query);

}  // namespace pawl::flows
