// Sending an alert's notice to a receiver. An AlertMemory decides which notices are due.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/alerts/alerts.h"
#include "regress/notify/notice.h"

namespace pawl::flows {

[[nodiscard]] bool has_github_token();
[[nodiscard]] bool keeps_issues(const Receiver& receiver);
// `heard_revision` is the last revision of the alert that the receiver got, or 0 if it got none.
[[nodiscard]] notify::NoticeEvent event_for(const judge::Alert& alert, int heard_revision);

class Announcer {
 public:
  Announcer(const Project& project, bool dry_run);

  [[nodiscard]] bool is_dry_run() const { return dry_run_; }
  // Whether some receiver keeps issues, and there is a token to read them with.
  [[nodiscard]] bool uses_issues() const;
  [[nodiscard]] const std::vector<Receiver>& receivers() const { return receivers_; }
  [[nodiscard]] std::vector<std::string> receivers_for(const judge::Alert& alert) const;

  // Returns whether the notice arrived; a failure is reported, and not thrown. If the receiver keeps issues,
  // the alert gets its issue's address.
  bool send(const Receiver& receiver, judge::Alert& alert, notify::NoticeEvent event);

  // Reports anything else that keeps an alert from its receivers.
  void fail(const std::string& message);
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // Returns what a dry run would have sent.
  [[nodiscard]] const std::string& preview() const { return preview_; }

 private:
  const Project& project_;
  std::vector<Receiver> receivers_;
  bool dry_run_;
  bool has_failed_ = false;
  std::string preview_;
};

}  // namespace pawl::flows
