#include "dashboard_export/documents/dashboard_data.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/process/interrupt.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/metrics.h"
#include "regress/store/queries/alerts.h"
#include "regress/store/queries/dashboard_queries.h"

namespace pawl::dashboard {
namespace {

constexpr std::size_t kOtherCommits = 50;
constexpr std::size_t kSeriesPerQuery = 128;

void choose_commits(DashboardData& data, std::size_t most) {
  const std::vector<judge::TimelineRun>& runs = data.timeline.runs;
  std::size_t first = runs.size();
  for (; first > 0; --first) {
    const bool is_another = first == runs.size() || runs[first - 1].commit != runs[first].commit;
    if (is_another && most-- == 0) break;
  }
  data.first_run = first;
  for (std::size_t i = first; i < runs.size(); ++i) {
    if (i == first || runs[i].commit != runs[i - 1].commit)
      data.commits.push_back({data.timeline.commit_of(i), runs[i].time});
    data.place_of.push_back(data.commits.size() - 1);
  }
}

void choose_other_commits(DashboardData& data, store::Store& store,
                          const std::optional<std::string>& hardware) {
  std::set<std::string> seen;
  for (std::size_t run = 0; run < data.timeline.runs.size(); ++run) seen.insert(data.timeline.commit_of(run));
  const std::vector<store::RunEntry> runs = store.run_entries(data.project, {});
  std::vector<Commit>& others = data.other_commits;
  for (auto run = runs.rbegin(); run != runs.rend() && others.size() < kOtherCommits; ++run) {
    if (!run->withdrawn && hardware.value_or(run->hardware) == run->hardware &&
        seen.insert(run->commit).second)
      others.insert(others.begin(), {run->commit, run->time});
  }
}

void describe_series(DashboardData& data, const Config& config,
                     const std::vector<judge::AlertSeries>& alert_series) {
  // A series that the last results lack is filed with its case, under an empty metric.
  std::map<SeriesId, std::string> suites;
  for (Run& run : data.last_results) {
    for (CaseResult& result : run.results) {
      suites[{run.hardware.name, result.id}] = result.suite;
      for (auto& [name, metric] : result.metrics) {
        suites[{run.hardware.name, result.id, name}] = metric.suite.empty() ? result.suite : metric.suite;
        metric.samples = std::vector<double>();
        metric.functions = std::vector<FunctionCost>();
      }
    }
  }
  for (const judge::SeriesValues& track : data.timeline.tracks) {
    const SeriesId& id = track.id;
    const Better implied = judge::direction_of(id.metric, track.kind).value_or(Better::lower);
    data.series.push_back({report::public_id(id),
                           suites[suites.contains(id) ? id : SeriesId{id.hardware, id.id}],
                           policy_for(config.rules, id.id, id.metric, track.kind).better.value_or(implied),
                           judge::alert_threshold(config, id, track.kind)});
  }
  for (const judge::AlertSeries& series : alert_series)
    data.series.at(series.track - data.timeline.tracks.data()).is_judged = true;
}

void group_related(DashboardData& data) {
  std::map<SeriesId, std::size_t> relatives;
  for (std::size_t series = 0; series < data.series.size(); ++series) {
    SeriesId work = data.timeline.tracks[series].id;
    work.hardware.clear();
    for (const char* name : {"backend", "device", "mode"}) work.id.params.erase(name);
    const auto [group, is_new] = relatives.try_emplace(std::move(work), relatives.size());
    if (is_new) data.relatives.emplace_back();
    data.relatives[data.series[series].group = group->second].push_back(series);
  }
}

// Such a step has become part of the branch's usual level. It is still listed among the moves.
bool is_old_and_small(const judge::LevelChange& change, const judge::OrderedCommits& line) {
  constexpr std::ptrdiff_t kRecentCommits = 50;
  constexpr double kLargeLoss = 0.5;
  constexpr double kLargeLossInDecibels = 3.5;
  return std::ssize(line.commits()) - line.place(change.bad) > kRecentCommits &&
         change.loss(change.after) < (is_decibels(change.unit) ? kLargeLossInDecibels : kLargeLoss);
}

std::vector<judge::LevelChange> only_news(std::vector<judge::LevelChange> changes,
                                          const DashboardData& data) {
  std::erase_if(changes, [&](const judge::LevelChange& change) {
    return judge::is_known(change, data.alerts, data.timeline.line) ||
           is_old_and_small(change, data.timeline.line);
  });
  return changes;
}

}  // namespace

std::optional<std::size_t> DashboardData::find(const SeriesId& id) const {
  const std::vector<judge::SeriesValues>& tracks = timeline.tracks;
  const auto found = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const judge::SeriesValues& track) { return track.id < id; });
  if (found == tracks.end() || found->id != id) return std::nullopt;
  return found - tracks.begin();
}

Better DashboardData::better(const SeriesId& id, const Metric& metric) const {
  const std::optional<std::size_t> found = find(id);
  return found ? series[*found].better : judge::direction_of(id.metric, metric).value_or(Better::lower);
}

void load_dashboard_data(DashboardData& data, store::Store& store, const Config& config,
                         const DataOptions& options) {
  choose_commits(data, options.commits);
  choose_other_commits(data, store, options.hardware);
  data.last_results = store::read_last_results(store, data.timeline);
  const std::vector<judge::AlertSeries> alert_series = judge::watch(data.timeline, config);
  describe_series(data, config, alert_series);
  group_related(data);

  data.alerts = store::AlertStore(store, data.project).read();
  for (judge::Alert& alert : data.alerts) {
    std::erase_if(alert.changes, [&](const judge::LevelChange& change) {
      return options.hardware && change.series.hardware != *options.hardware;
    });
  }
  std::erase_if(data.alerts, [](const judge::Alert& alert) { return alert.changes.empty(); });
  if (data.timeline.runs.empty()) return;
  data.level_changes = judge::find_level_changes(data.timeline, alert_series);
  data.new_regressions = only_news(data.level_changes.regressions, data);
  data.new_suspects = only_news(data.level_changes.suspects, data);
  data.health = judge::check_health(data.timeline, alert_series, options.processors);
  std::erase_if(data.health.failing, [&](const judge::Remark& remark) {
    const Expected expected = expected_of(config.expectations, remark.series.id, remark.series.hardware);
    return expected.failure != nullptr || expected.skip != nullptr;
  });
}

void visit_series(const DashboardData& data, store::Store& store, std::size_t first, std::size_t end,
                  const std::function<void(std::size_t, const judge::Readings&)>& visit) {
  const std::span<const judge::SeriesValues> tracks = data.timeline.tracks;
  while (first < end) {
    throw_if_interrupted();
    const auto batch = tracks.subspan(first, std::min(kSeriesPerQuery, end - first));
    for (const judge::Readings& readings :
         store::read_whole_tracks(store, data.project, data.timeline, data.first_run, batch))
      visit(first++, judge::by_commit(readings, data.timeline));
  }
}

}  // namespace pawl::dashboard
