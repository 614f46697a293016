// Reads all that is stored of some cases. If nothing matches, the log says why, and a misspelt name throws
// InputError.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/series_values.h"

namespace pawl::flows {

// Visits the project's runs that fit the query, oldest first.
void visit_history(const Project& project, store::HistoryQuery query,
                   const std::function<void(const Run&)>& visit);

struct WholeHistory {
  std::vector<std::string> commits;  // One for each run.
  std::vector<judge::SeriesValues> series;
};

// Loads every value of the matching series on the baseline branch, oldest first: in git's order, or by time
// where git knows none of the commits. Metrics derived from time are left out.
[[nodiscard]] WholeHistory load_whole_history(const Project& project, store::HistoryQuery query);

}  // namespace pawl::flows
