// Each series' stored values along the baseline branch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/steps/history.h"

namespace pawl::flows {

// Loads the series and the failing cases of `head` from the nearest measured commits of `ancestors`, which
// begin with the base. The head's own runs, and values from other toolchains, are left out.
[[nodiscard]] judge::History load_history(store::Store& store, const std::string& project,
                                          const std::vector<std::string>& ancestors,
                                          const std::vector<Run>& head);

// Returns the baseline branch's mainline, newest first. The tip is the local branch's, origin's or a detached
// checkout's, whichever is furthest ahead.
[[nodiscard]] std::vector<std::string> baseline_commits(const Project& project);

struct StoredSeries {
  SeriesId id;
  std::string unit;
  Better better = Better::lower;
  std::vector<std::string> commits;  // One for each value.
  std::vector<double> values;
};

// The valid values on the baseline branch, oldest first: in git's order, or by time where git knows
// none of the commits. Metrics derived from time are left out. Throws InputError for a misspelt name.
[[nodiscard]] std::vector<StoredSeries> baseline_series(const Project& project,
                                                        const std::vector<std::string>& globs,
                                                        const std::optional<std::string>& hardware,
                                                        const std::optional<std::string>& metric);

}  // namespace pawl::flows
