#include "flows/nightly/issue_memory.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "regress/notify/github/issues.h"
#include "regress/notify/github/status.h"
#include "regress/report/alert_file.h"

namespace pawl::flows {
namespace {

constexpr std::string_view kContext = "pawl/night/";
// Each commit takes one request, and a workflow's token has 1,000 requests an hour.
constexpr std::size_t kMostCommitsAsked = 150;

}  // namespace

std::vector<judge::Alert> alerts_from_issues() {
  std::vector<judge::Alert> alerts;
  for (const notify::AlertIssue& issue : notify::alert_issues(notify::github_target_from_environment())) {
    try {
      judge::Alert alert = report::parse_alert(issue.json, issue.url);
      alert.id = issue.alert;
      alert.url = issue.url;
      if (!issue.is_open && alert.state == judge::AlertState::open) {
        alert.state = judge::AlertState::acknowledged;
        alert.reason = "its issue was closed";
      }
      alerts.push_back(std::move(alert));
    } catch (const InputError& error) {
      if (issue.is_open) warn(fmt::format("{}; restore the issue's first line, or close it", error.what()));
    }
  }
  return alerts;
}

IssueMemory::IssueMemory(const std::string& hardware, Announcer& announcer, std::vector<std::string>& notes)
    : context_(std::string(kContext) + shorten(printable(hardware), 100)),
      announcer_(announcer),
      notes_(notes) {
  if (announcer_.uses_issues()) {
    ask_github([&] { alerts_ = alerts_from_issues(); });
  } else {
    notes_.emplace_back("With no GitHub issue to remember it, an alert is raised once and never closed.");
  }
  for (const judge::Alert& alert : alerts_) issue_revisions_.push_back(alert.revision);
}

void IssueMemory::ask_github(const std::function<void()>& ask) {
  try {
    if (has_github_token()) ask();
  } catch (const EnvironmentError& error) {
    notes_.push_back(fmt::format("{}.", error.what()));
    warn(error.what());
  }
}

std::optional<std::string> IssueMemory::marked_commit(const std::vector<std::string>& mainline) {
  std::optional<std::string> marked;
  ask_github([&] {
    const notify::GitHubTarget target = notify::github_target_from_environment();
    for (std::size_t i = 0; !marked && i < std::min(mainline.size(), kMostCommitsAsked); ++i) {
      for (const notify::CommitStatus& status : notify::statuses_of(target, mainline[i])) {
        // On an older commit, any hardware's mark counts, as hosted runners differ from night to night. On
        // the tip, another hardware's mark was made tonight, and this hardware has yet to measure.
        const std::string context = lower(status.context);
        if (i == 0 ? context == lower(context_) : context.starts_with(kContext)) marked = mainline[i];
      }
    }
  });
  return marked;
}

// The issues are written only by `announce`, as writing an issue is also a notice.
bool IssueMemory::update(const Edit& edit) {
  edit(alerts_);
  return true;
}

void IssueMemory::announce() {
  bool is_remembered = true;
  for (std::size_t i = 0; i < alerts_.size(); ++i) {
    judge::Alert& alert = alerts_[i];
    const bool is_new = i >= issue_revisions_.size();
    // A new alert's first notice is its first revision, even if the alert has been bisected since it opened.
    if (is_new) alert.revision = 1;
    const bool has_changed = is_new || alert.revision > issue_revisions_[i];
    if (has_changed && alert.state != judge::AlertState::acknowledged)
      alert.undelivered = announcer_.receivers_for(alert);
    if (has_changed || !alert.undelivered.empty()) is_remembered = deliver(alert) && is_remembered;
  }
  if (!is_remembered || to_mark_.empty() || announcer_.is_dry_run()) return;
  ask_github([&] {
    notify::post_status(notify::github_target_from_environment(), to_mark_,
                        {context_, notify::CommitState::success,
                         "The next nightly run is compared with this commit", workflow_run_url()});
  });
}

// Sends the alert to its `undelivered` receivers, and keeps in its issue which of them are left. Returns
// false if a notice is left that no issue remembers.
bool IssueMemory::deliver(judge::Alert& alert) {
  const std::vector<Receiver>& receivers = announcer_.receivers();
  const std::vector<std::string> names = announcer_.receivers_for(alert);
  const auto issue = std::ranges::find_if(receivers, [&](const Receiver& receiver) {
    return keeps_issues(receiver) && (contains(names, receiver.name) || !alert.url.empty());
  });
  std::vector<Receiver> others = receivers;
  std::erase_if(others, [&](const Receiver& receiver) {
    return keeps_issues(receiver) || !contains(alert.undelivered, receiver.name);
  });
  alert.undelivered.clear();
  for (const Receiver& receiver : others) alert.undelivered.push_back(receiver.name);
  // The issue is opened first, so that nothing is sent that the next run could not know of.
  const bool is_new = issue != receivers.end() && alert.url.empty();
  if (is_new && !announcer_.send(*issue, alert, notify::NoticeEvent::opened)) return false;
  for (const Receiver& receiver : others) {
    if (announcer_.send(receiver, alert, event_for(alert, alert.revision - 1)))
      std::erase(alert.undelivered, receiver.name);
  }
  if (issue == receivers.end()) return alert.undelivered.empty();
  if (is_new && (others.empty() || announcer_.is_dry_run())) return true;
  // A closed issue takes no more edits, so the issue stays open until every receiver has heard.
  const bool may_close = alert.is_closed() && alert.undelivered.empty();
  return announcer_.send(*issue, alert,
                         may_close ? notify::NoticeEvent::closed : notify::NoticeEvent::updated);
}

}  // namespace pawl::flows
