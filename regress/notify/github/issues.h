// An alert's one GitHub issue.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "regress/notify/deliver.h"
#include "regress/notify/github/api.h"

namespace pawl::notify {

struct AlertIssue {
  std::int64_t number = 0;
  std::string url;
  bool is_open = true;
  std::string alert;
  // Of the last notice. An issue that is not open, though this is not `closed`, was closed by a person.
  NoticeEvent event = NoticeEvent::opened;
  // The last notice's. If that was over 44 kB, its longest lists have lost their last items.
  std::string json;
  bool is_whole = true;
};

// The issues that this token's author opened for alerts, open and closed, oldest first and one for each
// alert. Tests are left out, and so is one whose hidden part was spoilt. Throws EnvironmentError.
[[nodiscard]] std::vector<AlertIssue> alert_issues(const GitHubTarget& target);

// Opens or updates the issue, or closes it with a comment, and returns its web address. Sending a notice
// again doubles nothing. Throws EnvironmentError.
std::string write_issue(const GitHubTarget& target, const Receiver& receiver, const Notice& notice);

// The same, at the GitHub that the environment names.
Delivery deliver_issue(const Receiver& receiver, const Notice& notice, bool dry_run);

}  // namespace pawl::notify
