// Alerts that are kept without a database. Each alert lives in its GitHub issue, and a commit status marks
// the commit that each night reached.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/life_cycle.h"

namespace pawl::flows {

// Returns the alerts oldest first. An alert whose issue a person has closed is acknowledged. Throws
// EnvironmentError.
[[nodiscard]] std::vector<judge::Alert> alerts_from_issues();

// A request that GitHub refuses adds a line to `notes`, and the night goes on.
class IssueMemory : public AlertMemory {
 public:
  // Reads the alerts from their issues.
  IssueMemory(const std::string& hardware, Announcer& announcer, std::vector<std::string>& notes);

  // Finds the commit that the previous night reached. `mainline` begins with the tip.
  [[nodiscard]] std::optional<std::string> marked_commit(const std::vector<std::string>& mainline);
  // Makes `announce` mark the commit, unless a notice is left that no issue remembers. The next night then
  // pairs the same commits again, and so sends that notice again.
  void mark_once_announced(const std::string& commit) { to_mark_ = commit; }

  bool update(const Edit& edit) override;
  void announce() override;

 private:
  void ask_github(const std::function<void()>& ask);
  bool deliver(judge::Alert& alert);

  std::string context_;  // The name of this hardware's commit status.
  Announcer& announcer_;
  std::vector<std::string>& notes_;
  std::vector<int> issue_revisions_;  // The revision that each alert had in its issue.
  std::string to_mark_;
};

}  // namespace pawl::flows
