#include "dashboard_export/documents/dashboard_data.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/process/interrupt.h"
#include "core/text/text.h"
#include "regress/judge/metrics.h"
#include "regress/store/queries/alerts.h"
#include "regress/store/queries/dashboard_queries.h"

namespace pawl::dashboard {
namespace {

constexpr std::size_t kOtherCommits = 50;
constexpr std::size_t kSeriesPerQuery = 128;

void choose_commits(DashboardData& survey, std::size_t most) {
  const std::vector<judge::TimelineRun>& runs = survey.timeline.runs;
  std::size_t first = runs.size();
  for (; first > 0; --first) {
    const bool is_another = first == runs.size() || runs[first - 1].commit != runs[first].commit;
    if (is_another && most-- == 0) break;
  }
  survey.first_run = first;
  for (std::size_t i = first; i < runs.size(); ++i) {
    if (i == first || runs[i].commit != runs[i - 1].commit)
      survey.commits.push_back({survey.timeline.commit_of(i), runs[i].time});
    survey.place_of.push_back(survey.commits.size() - 1);
  }
}

void choose_other_commits(DashboardData& survey, store::Store& store,
                          const std::optional<std::string>& hardware) {
  std::set<std::string> seen;
  for (std::size_t run = 0; run < survey.timeline.runs.size(); ++run)
    seen.insert(survey.timeline.commit_of(run));
  const std::vector<store::RunEntry> runs = store.run_entries(survey.project, {});
  std::vector<Commit>& others = survey.other_commits;
  for (auto run = runs.rbegin(); run != runs.rend() && others.size() < kOtherCommits; ++run) {
    if (!run->withdrawn && hardware.value_or(run->hardware) == run->hardware &&
        seen.insert(run->commit).second)
      others.insert(others.begin(), {run->commit, run->time});
  }
}

void describe_series(DashboardData& survey, const Config& config,
                     const std::vector<judge::AlertSeries>& watched) {
  std::map<std::pair<std::string, CaseId>, std::string> suites;
  for (Run& run : survey.last_results) {
    for (CaseResult& result : run.results) {
      suites[{run.hardware.name, result.id}] = result.suite;
      for (auto& [name, metric] : result.metrics) {
        metric.samples = std::vector<double>();
        metric.functions = std::vector<FunctionCost>();
      }
    }
  }
  for (const judge::SeriesValues& track : survey.timeline.tracks) {
    const SeriesId& id = track.id;
    const Better implied = judge::direction_of(id.metric, track.kind).value_or(Better::lower);
    survey.series.push_back({report::public_id(id), suites[{id.hardware, id.id}],
                             policy_for(config.rules, id.id, id.metric, track.kind).better.value_or(implied),
                             judge::alert_threshold(config, id, track.kind)});
  }
  for (const judge::AlertSeries& series : watched)
    survey.series.at(series.track - survey.timeline.tracks.data()).is_judged = true;
}

std::vector<judge::LevelChange> without_alerts(std::vector<judge::LevelChange> moves,
                                               const DashboardData& survey) {
  std::erase_if(moves, [&](const judge::LevelChange& move) {
    return judge::is_known(move, survey.alerts, survey.timeline.line);
  });
  return moves;
}

}  // namespace

std::optional<std::size_t> DashboardData::find(const SeriesId& id) const {
  const std::vector<judge::SeriesValues>& tracks = timeline.tracks;
  const auto found = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const judge::SeriesValues& track) { return track.id < id; });
  if (found == tracks.end() || found->id != id) return std::nullopt;
  return found - tracks.begin();
}

void load_dashboard_data(DashboardData& survey, store::Store& store, const Config& config,
                         const DataOptions& options) {
  choose_commits(survey, options.commits);
  choose_other_commits(survey, store, options.hardware);
  survey.last_results = store::read_last_results(store, survey.timeline);
  const std::vector<judge::AlertSeries> watched = judge::watch(survey.timeline, config);
  describe_series(survey, config, watched);

  survey.alerts = store::AlertStore(store, survey.project).read();
  for (judge::Alert& alert : survey.alerts) {
    std::erase_if(alert.moves, [&](const judge::LevelChange& move) {
      return options.hardware && move.series.hardware != *options.hardware;
    });
  }
  std::erase_if(survey.alerts, [](const judge::Alert& alert) { return alert.moves.empty(); });
  if (survey.timeline.runs.empty()) return;
  survey.findings = judge::find_level_changes(survey.timeline, watched);
  survey.new_regressions = without_alerts(survey.findings.regressions, survey);
  survey.new_suspects = without_alerts(survey.findings.suspects, survey);
  survey.health = judge::check_health(survey.timeline, watched);
  std::erase_if(survey.health.failing, [&](const judge::Remark& remark) {
    const Expected expected = expected_of(config.expectations, remark.series.id, remark.series.hardware);
    return expected.failure != nullptr || expected.skip != nullptr;
  });
}

void visit_series(const DashboardData& survey, store::Store& store, std::size_t first, std::size_t end,
                  const std::function<void(std::size_t, const judge::Readings&)>& visit) {
  const std::span<const judge::SeriesValues> tracks = survey.timeline.tracks;
  while (first < end) {
    throw_if_interrupted();
    const auto batch = tracks.subspan(first, std::min(kSeriesPerQuery, end - first));
    for (const judge::Readings& readings :
         store::read_whole_tracks(store, survey.project, survey.timeline, survey.first_run, batch))
      visit(first++, judge::by_commit(readings, survey.timeline));
  }
}

}  // namespace pawl::dashboard
