// The overview and the index: the state of the baseline branch, and the list of all series.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

// These limits keep the first view small, however large the store is.
constexpr std::size_t kMostAlerts = 20;
constexpr std::size_t kSeriesOfAlert = 6;
constexpr std::size_t kMostChanges = 30;
constexpr std::size_t kMostRemarks = 50;
constexpr std::size_t kRecentValues = 40;
constexpr std::size_t kMostSuitePoints = 20000;
constexpr std::size_t kSubjectBytes = 100;

struct ListedChange {
  const judge::LevelChange* change = nullptr;
  const char* kind = "";
};

std::vector<ListedChange> all_changes(const judge::LevelChanges& level_changes) {
  std::vector<ListedChange> changes;
  changes.reserve(level_changes.regressions.size() + level_changes.suspects.size() +
                  level_changes.improvements.size());
  for (const judge::LevelChange& change : level_changes.regressions)
    changes.push_back({&change, "regressed"});
  for (const judge::LevelChange& change : level_changes.suspects) changes.push_back({&change, "suspect"});
  for (const judge::LevelChange& change : level_changes.improvements)
    changes.push_back({&change, "improved"});
  return changes;
}

// A halving is as large as a doubling.
double size_of(const judge::LevelChange& change) {
  if (is_decibels(change.unit)) return std::abs(change.after - change.before) * std::log(10) / 20;
  const double ratio = change.after / change.before;
  return ratio > 0 ? std::abs(std::log(ratio)) : HUGE_VAL;
}

std::vector<ListedChange> largest_changes(const DashboardData& data) {
  std::vector<ListedChange> changes = all_changes(data.level_changes);
  std::stable_sort(changes.begin(), changes.end(), [](const ListedChange& one, const ListedChange& other) {
    return size_of(*one.change) > size_of(*other.change);
  });
  changes.resize(std::min(changes.size(), kMostChanges));
  return changes;
}

// The alerts that are not closed, newest first.
std::vector<const judge::Alert*> standing_alerts(const DashboardData& data, std::size_t most) {
  std::vector<const judge::Alert*> alerts;
  for (auto alert = data.alerts.rbegin(); alert != data.alerts.rend() && alerts.size() < most; ++alert) {
    if (!alert->is_closed()) alerts.push_back(&*alert);
  }
  return alerts;
}

const char* health_of(const DashboardData& data) {
  const auto is_open = [](const judge::Alert& alert) { return alert.state == judge::AlertState::open; };
  if (data.commits.empty()) return "empty";
  if (!data.health.failing.empty()) return "failing";
  if (!data.new_regressions.empty() || std::any_of(data.alerts.begin(), data.alerts.end(), is_open))
    return "regressed";
  return data.new_suspects.empty() ? "healthy" : "suspect";
}

std::vector<std::string> views_with_data(const DashboardData& data) {
  std::vector<std::string> views;
  if (!data.series.empty()) views.emplace_back("series");
  if (data.commits.size() + data.other_commits.size() > 1) views.emplace_back("compare");
  if (has_kernels(data)) views.emplace_back("kernels");
  if (has_recipes(data)) views.emplace_back("recipes");
  return views;
}

Json commits_json(const std::vector<Commit>& commits) {
  Json list = Json::array();
  for (const Commit& commit : commits) {
    list.push_back({{"commit", commit.commit},
                    {"subject", shorten(commit.subject, kSubjectBytes)},
                    {"time", format_timestamp(std::chrono::floor<std::chrono::seconds>(commit.time))}});
  }
  return list;
}

Json hardware_json(const judge::Timeline& timeline) {
  std::map<std::string, std::uint32_t> last_runs;
  for (std::uint32_t run = 0; run < timeline.runs.size(); ++run) last_runs[timeline.runs[run].hardware] = run;
  std::map<std::string, std::size_t> counts;
  for (const judge::SeriesValues& track : timeline.tracks) ++counts[track.id.hardware];
  Json list = Json::array();
  for (const auto& [name, run] : last_runs) {
    list.push_back({{"name", name},
                    {"commit", timeline.commit_of(run)},
                    {"time", format_timestamp(timeline.runs[run].time)},
                    {"series_count", counts[name]}});
  }
  return list;
}

Json level_change_json(const DashboardData& data, const judge::LevelChange& change, const char* kind) {
  Json object = series_name_json(change.series, change.unit, change.better);
  object["kind"] = kind;
  object["before"] = rounded(change.before);
  object["after"] = rounded(change.after);
  object["change"] = rounded(change.row().change);
  object["good"] = change.good;
  object["bad"] = change.bad;
  object["recovered_at"] = change.recovered_at;
  std::vector<double> values;
  if (const std::optional<std::size_t> series = data.find(change.series))
    values = judge::by_commit(data.timeline.tracks[*series].readings, data.timeline).values;
  object["recent"] = rounded_list(std::span(values).last(std::min(values.size(), kRecentValues)));
  return object;
}

Json alert_json(const DashboardData& data, const judge::Alert& alert) {
  Json series = Json::array();
  for (const judge::LevelChange& change :
       std::span(alert.changes).first(std::min(alert.changes.size(), kSeriesOfAlert)))
    series.push_back(level_change_json(data, change, "regressed"));
  return {{"id", alert.id},
          {"state", judge::kAlertStateWords.name(alert.state)},
          {"opened", format_timestamp(alert.opened)},
          {"good", alert.good},
          {"bad", alert.bad},
          {"commit", alert.commit},
          {"reason", alert.reason},
          {"url", web_url(alert.url)},
          {"series_count", alert.changes.size()},
          {"series", std::move(series)}};
}

void add_remarks(Json& list, const std::vector<judge::Remark>& remarks, const char* kind) {
  for (const judge::Remark& remark : remarks) {
    if (list.size() == kMostRemarks) return;
    const SeriesId& series = remark.series;
    Json object = case_json(series.id, series.hardware);
    object["kind"] = kind;
    object["metric"] = series.metric;
    object["id"] = series.metric.empty() ? "" : report::public_id(series);
    object["text"] = remark.text;
    object["commit"] = remark.commit;
    list.push_back(std::move(object));
  }
}

}  // namespace

std::string overview_document(const DashboardData& data, const SuiteMeans& means) {
  Json alerts = Json::array();
  for (const judge::Alert* alert : standing_alerts(data, kMostAlerts))
    alerts.push_back(alert_json(data, *alert));
  Json changes = Json::array();
  for (const auto& [change, kind] : largest_changes(data))
    changes.push_back(level_change_json(data, *change, kind));
  const judge::Health& health = data.health;
  Json remarks = Json::array();
  add_remarks(remarks, health.failing, "failing");
  add_remarks(remarks, health.flaky, "flaky");
  add_remarks(remarks, health.drift, "drift");
  add_remarks(remarks, health.stopped, "stopped");
  return document_text({{"project", data.project},
                        {"branch", data.branch},
                        {"generated", format_timestamp(std::chrono::floor<std::chrono::seconds>(data.time))},
                        {"commit_url", web_url(data.commit_url)},
                        {"health", health_of(data)},
                        {"views", views_with_data(data)},
                        {"series_count", data.series.size()},
                        {"commits", commits_json(data.commits)},
                        {"other_commits", commits_json(data.other_commits)},
                        {"hardware", hardware_json(data.timeline)},
                        {"alerts", alerts},
                        {"alert_count", standing_alerts(data, data.alerts.size()).size()},
                        {"moves", changes},
                        {"remarks", remarks},
                        {"remark_count", health.failing.size() + health.flaky.size() + health.drift.size() +
                                             health.stopped.size()},
                        {"suites", means.lines(kMostSuitePoints)}});
}

std::vector<CommitPair> ranges_in_overview(const DashboardData& data) {
  std::vector<CommitPair> ranges;
  for (const judge::Alert* alert : standing_alerts(data, kMostAlerts))
    ranges.emplace_back(alert->good, alert->bad);
  for (const auto& [change, kind] : largest_changes(data)) ranges.emplace_back(change->good, change->bad);
  return ranges;
}

std::string index_document(const DashboardData& data) {
  const judge::Timeline& timeline = data.timeline;
  std::map<SeriesId, const judge::LevelChange*> newest;
  for (const auto& [change, kind] : all_changes(data.level_changes)) {
    const judge::LevelChange*& known = newest[change->series];
    if (known == nullptr || timeline.line.place(known->bad) < timeline.line.place(change->bad))
      known = change;
  }
  std::set<SeriesId> alerted;
  for (const judge::Alert* alert : standing_alerts(data, data.alerts.size())) {
    for (const judge::LevelChange& change : alert->changes) alerted.insert(change.series);
  }
  std::vector<std::string> list;
  for (std::size_t i = 0; i < data.series.size(); ++i) {
    const judge::SeriesValues& track = timeline.tracks[i];
    const auto found = newest.find(track.id);
    Json object = series_name_json(data, i);
    object["suite"] = data.series[i].suite;
    object["value"] = rounded(judge::by_commit(track.readings, timeline).values.back());
    object["commit"] = timeline.commit_of(track.readings.runs.back());
    object["change"] = found == newest.end() ? Json() : rounded(found->second->row().change);
    object["alert"] = alerted.contains(track.id);
    list.push_back(dump_json(object));
  }
  return fmt::format(R"({{"pawl":{},"series":[{}]}})", kApiVersion, join(list, ","));
}

}  // namespace pawl::dashboard
