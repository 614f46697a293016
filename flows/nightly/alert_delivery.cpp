#include "flows/nightly/alert_delivery.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "regress/notify/deliver.h"
#include "regress/notify/github/issues.h"
#include "regress/report/alert_file.h"
#include "regress/report/alert_report.h"
#include "regress/report/dashboard_links.h"

namespace pawl::flows {
namespace {

bool is_github(const Receiver& receiver) { return receiver.type == ReceiverType::github; }

notify::NoticeEvent event_for(const judge::Alert& alert, bool has_heard) {
  if (alert.is_closed()) return notify::NoticeEvent::closed;
  return has_heard ? notify::NoticeEvent::updated : notify::NoticeEvent::opened;
}

notify::Notice notice_of(const Project& project, const judge::Alert& alert, notify::NoticeEvent event) {
  notify::Notice notice{
      .alert = alert.id,
      .event = event,
      .title = "Performance regression: " + report::alert_title(alert),
      .lines = {fmt::format("Alert {} of {}, on {}.", alert.id, project.name, project.baseline_branch()),
                alert.commit.empty() ? fmt::format("It came after {}, and by {}.", alert.good, alert.bad)
                                     : fmt::format("It came with {}.", alert.commit)},
      .series = report::level_change_table(alert.moves, report::HardwareColumn::shown),
      .json = report::alert_text(alert)};
  for (std::string& line : report::alert_details(alert)) notice.lines.push_back(std::move(line));
  if (!alert.is_closed() && alert.commit.empty() && alert.bisection.empty())
    notice.lines.push_back(fmt::format("To find the commit: pawl bisect {}", alert.id));
  const auto is_hash = [](const std::string& text) {
    return text.find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  const std::optional<std::string> repository = environment_variable("GITHUB_REPOSITORY");
  if (repository && is_hash(alert.good + alert.bad + alert.commit)) {
    notice.url = fmt::format("{}/{}/{}", github_server_url(), *repository,
                             alert.commit.empty() ? fmt::format("compare/{}...{}", alert.good, alert.bad)
                                                  : "commit/" + alert.commit);
  }
  if (!alert.moves.empty())
    notice.dashboard_url = report::series_url(project.config.dashboard_url, alert.moves.front().series);
  return notice;
}

}  // namespace

bool has_github_token() {
  return environment_variable("GITHUB_TOKEN") && environment_variable("GITHUB_REPOSITORY");
}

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

Announcer::Announcer(const Project& project, bool dry_run)
    : project_(project), receivers_(project.config.receivers), dry_run_(dry_run) {
  if (receivers_.empty() && has_github_token()) receivers_.push_back({.name = "github"});
}

bool Announcer::uses_issues() const {
  return has_github_token() && std::any_of(receivers_.begin(), receivers_.end(), is_github);
}

bool Announcer::is_issue(const std::string& receiver) const {
  return is_github(receiver_named(receivers_, receiver, {}));
}

void Announcer::fail(const std::string& message) {
  report_error(message);
  has_failed_ = true;
}

std::vector<std::string> Announcer::receivers_for(const judge::Alert& alert) const {
  return judge::receivers_of(alert, project_.config.alerts, receivers_);
}

bool Announcer::send(const Receiver& receiver, judge::Alert& alert, notify::NoticeEvent event) {
  try {
    const notify::Delivery delivery = notify::deliver(receiver, notice_of(project_, alert, event), dry_run_);
    if (!delivery.url.empty()) alert.url = delivery.url;
    if (dry_run_) {
      preview_ += delivery.preview + (delivery.preview.ends_with('\n') ? "" : "\n");
    } else {
      inform(fmt::format("alert {} {}: told {}", alert.id, notify::kNoticeEventWords.name(event),
                         receiver.name));
    }
    return true;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    fail(fmt::format("alert {}: {}; the next run tries again", alert.id, error.what()));
    return false;
  }
}

void Announcer::announce(store::AlertStore& store, std::vector<judge::Alert>& alerts) {
  auto deliveries = store.deliveries();
  TextMap new_urls;
  for (judge::Alert& alert : alerts) {
    const std::vector<std::string> names = receivers_for(alert);
    for (const Receiver& receiver : receivers_) {
      const judge::DeliveryRecord& record = deliveries[{alert.id, receiver.name}];
      // Whoever heard of it hears of its end, whatever the rules say now.
      if (!judge::is_due(alert, record) || !(alert.is_closed() || contains(names, receiver.name))) continue;
      const auto attempt = [&](judge::Alert current, const judge::DeliveryRecord& so_far) {
        if (current.url.empty()) current.url = alert.url;
        const bool arrived = send(receiver, current, event_for(current, so_far.revision > 0));
        if (current.url != alert.url) new_urls[alert.id] = alert.url = current.url;
        return arrived;
      };
      if (dry_run_) {
        attempt(alert, record);
      } else {
        store.deliver_if_due(alert.id, receiver.name, attempt);
      }
    }
  }
  if (new_urls.empty()) return;
  store.update([&](std::vector<judge::Alert>& stored) {
    for (judge::Alert& alert : stored) {
      if (new_urls.contains(alert.id)) alert.url = new_urls.at(alert.id);
    }
  });
}

bool Announcer::announce_by_issue(judge::Alert& alert) {
  const std::vector<std::string> names = receivers_for(alert);
  const auto issue = std::find_if(receivers_.begin(), receivers_.end(), [&](const Receiver& receiver) {
    return is_github(receiver) && (contains(names, receiver.name) || !alert.url.empty());
  });
  std::vector<Receiver> others = receivers_;
  std::erase_if(others, [&](const Receiver& receiver) {
    return is_github(receiver) || !contains(alert.undelivered, receiver.name);
  });
  alert.undelivered.clear();
  for (const Receiver& receiver : others) alert.undelivered.push_back(receiver.name);
  // First, so that nothing is sent that the next run could not know of.
  const bool is_new = issue != receivers_.end() && alert.url.empty();
  if (is_new && !send(*issue, alert, notify::NoticeEvent::opened)) return false;
  for (const Receiver& receiver : others) {
    if (send(receiver, alert, event_for(alert, alert.revision > 1)))
      std::erase(alert.undelivered, receiver.name);
  }
  if (issue == receivers_.end()) return alert.undelivered.empty();
  if (is_new && (others.empty() || dry_run_)) return true;
  // A closed issue takes no more edits.
  return send(*issue, alert,
              alert.undelivered.empty() ? event_for(alert, true) : notify::NoticeEvent::updated);
}

}  // namespace pawl::flows
