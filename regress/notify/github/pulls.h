// This file asks GitHub for the present state of pull requests. A request that fails throws EnvironmentError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regress/notify/github/api.h"

namespace pawl::notify {

struct PullState {
  int number = 0;
  std::string head_commit;
  std::string head_branch;
  std::string head_repository;  // Empty once a fork is deleted.
  std::string base_branch;
};

// Throws InputError if no pull request can have that number.
[[nodiscard]] int pull_number(const JsonValue& number);

// Returns nothing if GitHub knows no pull request of that number.
[[nodiscard]] std::optional<PullState> find_pull(const GitHubTarget& target, int number);

// `repository` is "owner/name", and may be a fork.
[[nodiscard]] std::vector<PullState> open_pulls_from(const GitHubTarget& target,
                                                     const std::string& repository,
                                                     const std::string& branch);

}  // namespace pawl::notify
