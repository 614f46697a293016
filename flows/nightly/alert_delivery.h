// Telling receivers of alerts, and reading alerts back from their GitHub issues.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/notify/notice.h"
#include "regress/store/queries/alerts.h"

namespace pawl::flows {

[[nodiscard]] bool has_github_token();

// Oldest first. One whose issue a person has closed is acknowledged. Throws.
[[nodiscard]] std::vector<judge::Alert> alerts_from_issues();

// A failed delivery is reported, and does not stop the next.
class Announcer {
 public:
  Announcer(const Project& project, bool dry_run);

  // Whether some receiver keeps issues, and they can be asked for.
  [[nodiscard]] bool uses_issues() const;
  [[nodiscard]] bool is_issue(const std::string& receiver) const;
  [[nodiscard]] std::vector<std::string> receivers_for(const judge::Alert& alert) const;

  // Sends what is due, and gives `alerts` the addresses of their new issues.
  void announce(store::AlertStore& store, std::vector<judge::Alert>& alerts);
  // Without a database: sends to `alert.undelivered`, and keeps in the issue who is left. Returns false
  // if something is left that no issue remembers.
  bool announce_by_issue(judge::Alert& alert);

  // For anything else that keeps an alert from its receivers.
  void fail(const std::string& message);
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // What a dry run would have sent.
  [[nodiscard]] const std::string& preview() const { return preview_; }

 private:
  bool send(const Receiver& receiver, judge::Alert& alert, notify::NoticeEvent event);

  const Project& project_;
  std::vector<Receiver> receivers_;
  bool dry_run_;
  bool has_failed_ = false;
  std::string preview_;
};

}  // namespace pawl::flows
