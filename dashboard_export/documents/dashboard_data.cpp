#include "dashboard_export/documents/dashboard_data.h"

#include <fmt/core.h>
#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "core/in_parallel.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/metrics.h"
#include "regress/store/queries/alerts.h"
#include "regress/store/queries/dashboard_queries.h"

namespace pawl::dashboard {
namespace {

constexpr std::size_t kOtherCommits = 50;
// These take about 120 MB.
constexpr std::size_t kValuesAtOnce = 10'000'000;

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
  data.series.resize(data.timeline.tracks.size());
  for_each_in_parallel(data.series.size(), [&](std::size_t i) {
    const auto& [id, kind, readings] = data.timeline.tracks[i];
    const Better implied = judge::direction_of(id.metric, kind).value_or(Better::lower);
    data.series[i] = {.id = report::public_id(id),
                      .better = policy_for(config.rules, id.id, id.metric, kind).better.value_or(implied),
                      .threshold = judge::alert_threshold(config, id, kind)};
  });
  for (const judge::AlertSeries& series : alert_series)
    data.series.at(series.track - data.timeline.tracks.data()).is_judged = true;
}

// A series is in the suite of its last value, or else in that of its case's last result.
void add_suites(DashboardData& data) {
  const std::vector<judge::SeriesValues>& tracks = data.timeline.tracks;
  std::vector<bool> has_value(tracks.size());
  for (Run& run : data.last_results) {
    for (CaseResult& result : run.results) {
      const auto of_case = std::ranges::equal_range(
          tracks, std::tie(std::as_const(run.hardware.name), std::as_const(result.id)), {},
          [](const auto& track) { return std::tie(track.id.hardware, track.id.id); });
      for (const judge::SeriesValues& track : of_case) {
        const std::size_t i = &track - tracks.data();
        const auto metric = result.metrics.find(track.id.metric);
        const bool is_there = metric != result.metrics.end();
        if (has_value[i] && !is_there) continue;
        has_value[i] = is_there;
        data.series[i].suite =
            is_there && !metric->second.suite.empty() ? metric->second.suite : result.suite;
      }
      for (auto& [name, metric] : result.metrics) {
        metric.samples = std::vector<double>();
        metric.functions = std::vector<FunctionCost>();
      }
    }
  }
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
  data.alerts = store::AlertStore(store, data.project).read();
  for (judge::Alert& alert : data.alerts) {
    std::erase_if(alert.changes, [&](const judge::LevelChange& change) {
      return options.hardware && change.series.hardware != *options.hardware;
    });
  }
  std::erase_if(data.alerts, [](const judge::Alert& alert) { return alert.changes.empty(); });
  if (data.timeline.runs.empty()) return;

  // The server finds these while the series are judged.
  auto last_results = std::async(std::launch::async | std::launch::deferred,
                                 [&] { return store::read_last_results(store, data.timeline); });
  const std::vector<judge::AlertSeries> alert_series = judge::watch(data.timeline, config);
  describe_series(data, config, alert_series);
  group_related(data);
  data.level_changes = judge::find_level_changes(data.timeline, alert_series);
  data.new_regressions = only_news(data.level_changes.regressions, data);
  data.new_suspects = only_news(data.level_changes.suspects, data);
  data.health = judge::check_health(data.timeline, alert_series, options.processors);
  data.last_results = last_results.get();
  add_suites(data);
  std::erase_if(data.health.failing, [&](const judge::Remark& remark) {
    const Expected expected = expected_of(config.expectations, remark.series.id, remark.series.hardware);
    return expected.failure != nullptr || expected.skip != nullptr;
  });
}

void visit_series(const DashboardData& data, std::span<store::Store* const> stores, std::size_t first,
                  std::size_t end, const SeriesVisitor& visit) {
  const std::size_t at_once = kValuesAtOnce / (data.commits.size() + 1) + 1;
  for (; first < end; first += at_once) {
    const auto tracks = std::span(data.timeline.tracks).subspan(first, std::min(at_once, end - first));
    std::vector<judge::ValueGatherer> found =
        store::read_whole_tracks(stores, data.timeline, data.first_run, tracks);
    std::vector<judge::Readings> all(found.size());
    for_each_in_parallel(all.size(), [&](std::size_t i) {
      judge::Readings readings = found[i].take(tracks[i].kind.unit);
      for (std::uint32_t& run : readings.runs) run += data.first_run;
      all[i] = judge::by_commit(readings, data.timeline);
    });
    visit(first, all);
  }
}

}  // namespace pawl::dashboard
