// Reads stored runs, and each series' values along the baseline branch.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/steps/history.h"

namespace pawl::flows {

// Returns the project's runs that fit the query, oldest first. If no run fits, the log says why, and a
// misspelt name throws InputError.
[[nodiscard]] std::vector<Run> read_history(const Project& project, store::HistoryQuery query);

// Loads the series and the failing cases of `head` from the nearest measured commits of `ancestors`, which
// begin with the base. The head's own runs, and values from other toolchains, are left out.
[[nodiscard]] judge::History load_history(store::Store& store, const std::string& project,
                                          const std::vector<std::string>& ancestors,
                                          const std::vector<Run>& head);

// Loads every value of the matching series on the baseline branch, oldest first: in git's order, or by time
// where git knows none of the commits. The result lists a commit once for each of its runs. Metrics derived
// from time are left out. Throws InputError for a misspelt name.
[[nodiscard]] judge::History load_whole_history(const Project& project, const store::HistoryQuery& query);

}  // namespace pawl::flows
