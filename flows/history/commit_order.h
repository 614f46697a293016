// Putting the stored commits in the baseline branch's order.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/store/queries/timeline.h"

namespace pawl::flows {

// Returns the baseline branch's mainline, newest first. The tip is the local branch's, origin's or a detached
// checkout's, whichever is furthest ahead.
[[nodiscard]] std::vector<std::string> baseline_commits(const Project& project);

// Commits that git knows are in git's order. The others are in the order of their first runs.
[[nodiscard]] judge::OrderedCommits baseline_commit_order(const Project& project,
                                                          const std::vector<store::MeasuredCommit>& measured);

// Appends `mainline`, which is newest first: each of its commits is the parent of the one before.
void add_mainline(judge::OrderedCommits& line, const std::vector<std::string>& mainline);

}  // namespace pawl::flows
