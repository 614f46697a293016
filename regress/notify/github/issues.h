// Reading and writing the one GitHub issue that each alert has.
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
  // The last notice's event. If the issue is not open and the event is not `closed`, a person closed the
  // issue.
  NoticeEvent event = NoticeEvent::opened;
  // The last notice's JSON. If that was over 44 kB, its longest lists have lost their last items.
  std::string json;
  bool is_whole = true;
};

// Returns the open and closed issues that the token's user opened for alerts, oldest first and one for each
// alert. Test notices are left out, and so is an issue whose hidden line is spoilt. Throws EnvironmentError.
[[nodiscard]] std::vector<AlertIssue> alert_issues(const GitHubTarget& target);

// Opens or updates the issue, or closes it with a comment, and returns its web address. Sending a notice
// again doubles nothing. Throws EnvironmentError.
std::string write_issue(const GitHubTarget& target, const Receiver& receiver, const Notice& notice);

// Calls write_issue for the repository that the environment names. A dry run returns a preview instead.
Delivery deliver_issue(const Receiver& receiver, const Notice& notice, bool dry_run);

}  // namespace pawl::notify
