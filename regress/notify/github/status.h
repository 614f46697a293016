// This file sets and reads commit statuses. A call that fails throws EnvironmentError.
#pragma once

#include <string>
#include <vector>

#include "core/text/did_you_mean.h"
#include "regress/notify/github/api.h"

namespace pawl::notify {

enum class CommitState { success, failure, error, pending };
inline constexpr EnumWords<CommitState, 4> kCommitStateWords{"state",
                                                             {"success", "failure", "error", "pending"}};

struct CommitStatus {
  std::string context;
  CommitState state = CommitState::success;
  std::string description;  // pawl's own words; cut to GitHub's limit.
  std::string url;          // May be empty.
};

// A new status supersedes any earlier one of the same context.
void post_status(const GitHubTarget& target, const std::string& commit, const CommitStatus& status);

// Returns the commit's statuses, newest first.
[[nodiscard]] std::vector<CommitStatus> statuses_of(const GitHubTarget& target, const std::string& commit);

}  // namespace pawl::notify
