#include "flows/nightly/alert_commands.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/fetch.h"
#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/issue_memory.h"
#include "regress/store/queries/alerts.h"

namespace pawl::flows {
namespace {

judge::Alert& pick(std::vector<judge::Alert>& alerts, const std::string& id,
                   const std::string& remedy = "`pawl alerts` lists them") {
  const std::string start = lower(trim(id));
  const auto fits = [&](const judge::Alert& alert) { return !start.empty() && alert.id.starts_with(start); };
  const auto count = std::ranges::count_if(alerts, fits);
  if (count == 1) return *std::ranges::find_if(alerts, fits);
  if (count > 1) throw InputError(fmt::format("'{}' begins {} alerts; give more digits", id, count));
  std::vector<std::string> ids;
  ids.reserve(alerts.size());
  for (const judge::Alert& alert : alerts) ids.push_back(alert.id);
  throw InputError(fmt::format("there is no alert '{}'; {}", id, suggestion_or(start, ids, remedy)));
}

// A private store may be a laptop's, which knows nothing of what jobs without a database found.
void add_alerts_of_issues(const Project& project, std::vector<judge::Alert>& alerts) {
  if (!has_github_token()) {
    if (alerts.empty())
      inform("to see the alerts that only their GitHub issues hold, set GITHUB_TOKEN and GITHUB_REPOSITORY");
    return;
  }
  try {
    for (judge::Alert& issue : alerts_from_issues()) {
      if (std::ranges::none_of(alerts, [&](const judge::Alert& alert) { return alert.id == issue.id; }))
        alerts.push_back(std::move(issue));
    }
  } catch (const EnvironmentError& error) {
    if (!project.has_store()) throw;
    warn(error.what());
  }
}

// Throws InputError if the store does not know `hardware`.
std::vector<judge::Alert> all_alerts(const Project& project,
                                     const std::optional<std::string>& hardware = std::nullopt) {
  std::vector<judge::Alert> alerts;
  if (project.has_store()) {
    store::Store store(project.store_location());
    const std::string project_name = project.name_in(store);
    if (const auto names = store.hardware_names(project_name);
        hardware && !names.empty() && !contains(names, project.config.hardware_aliases.name_of(*hardware)))
      throw InputError("--hardware", unknown_word("hardware", *hardware, names));
    alerts = store::AlertStore(store, project_name).read();
  }
  if (!project.store_location().url) add_alerts_of_issues(project, alerts);
  return alerts;
}

}  // namespace

std::vector<judge::Alert> list_alerts(const Project& project, const std::optional<std::string>& hardware,
                                      bool with_closed) {
  std::vector<judge::Alert> alerts = all_alerts(project, hardware);
  const std::string name = project.config.hardware_aliases.name_of(hardware.value_or(""));
  std::erase_if(alerts, [&](const judge::Alert& alert) {
    const auto is_wanted = [&](const judge::LevelChange& change) {
      return !hardware || change.series.hardware == name;
    };
    return (alert.is_closed() && !with_closed) || std::ranges::none_of(alert.changes, is_wanted);
  });
  return alerts;
}

void settle_alert(const Project& project, const std::string& id, judge::AlertState state,
                  const std::string& reason) {
  if (!project.has_store()) {
    std::vector<judge::Alert> alerts = all_alerts(project);
    throw InputError(fmt::format("with no database, an alert is acknowledged by closing its issue: {}",
                                 pick(alerts, id).url));
  }
  store::Store store(project.store_location());
  std::string settled;
  store::AlertStore(store, project.name_in(store)).update([&](std::vector<judge::Alert>& alerts) {
    judge::Alert& alert = pick(alerts, id);
    if (alert.is_closed()) throw InputError(fmt::format("the alert {} is already closed", alert.id));
    if (!reason.empty()) alert.reason = reason;
    alert.state = state;
    if (state == judge::AlertState::closed) judge::close_alert(alert, now());
    settled = alert.id;
  });
  inform(fmt::format("alert {} is {}", settled, judge::kAlertStateWords.name(state)));
}

Bisection bisect_alert(Project project, const judge::Alert& alert, BisectRequest request) {
  request.good = alert.good;
  request.bad = alert.bad;
  for (const judge::LevelChange& change : alert.changes) request.series.push_back(change.series);
  // Every entry runs, whatever its `only`, as the alert may be about any entry.
  for (BenchmarkEntry& entry : project.config.benchmarks) entry.only.reset();
  if (project.repository && !project.repository->resolve(alert.good)) fetch_whole_history(project);
  return bisect(project, request);
}

Bisection bisect_stored_alert(const Project& project, const std::string& id, const BisectRequest& request) {
  std::vector<judge::Alert> alerts = all_alerts(project);
  const judge::Alert& alert =
      pick(alerts, id, "`pawl alerts` lists them, and a range is two revisions: GOOD BAD");
  Bisection bisection = bisect_alert(project, alert, request);
  if (!project.has_store()) return bisection;
  try {
    store::Store store(project.store_location());
    store::AlertStore(store, project.name_in(store)).update([&](std::vector<judge::Alert>& stored) {
      judge::blame(stored, alert.id, bisection.commit().value_or(""), bisection_summary(bisection));
    });
  } catch (const EnvironmentError& error) {
    warn(fmt::format("the alert does not have this result: {}", error.what()));
  }
  return bisection;
}

}  // namespace pawl::flows
