// Putting the stored commits in the baseline branch's order.
#pragma once

#include <vector>

#include "flows/project/project.h"
#include "regress/store/queries/timeline.h"

namespace pawl::flows {

// Git's order where it knows the commits, and the order of their first runs where it does not.
[[nodiscard]] judge::OrderedCommits baseline_commit_order(const Project& project,
                                                          const std::vector<store::MeasuredCommit>& measured);

// From commits that are newest first, each the parent of the one before it.
void add_mainline(judge::OrderedCommits& line, const std::vector<std::string>& mainline);

}  // namespace pawl::flows
