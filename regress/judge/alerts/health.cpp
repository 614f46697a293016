#include "regress/judge/alerts/health.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/results/gpu_hardware.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/stats/drift.h"
#include "regress/judge/steps/failures.h"

namespace pawl::judge {
namespace {

// A whole machine may rest for a weekend.
constexpr std::chrono::days kLongestRest{3};
// A series that has been silent for this long counts as removed.
constexpr std::chrono::days kForgotten{30};

void add_drift(const AlertSeries& series, const Timeline& timeline, Health& health) {
  const SeriesValues& track = *series.track;
  // Drift is a ratio, which means nothing for decibels.
  if (is_decibels(track.kind.unit)) return;
  const Readings commits = by_commit(series.segments.front(), timeline);
  const std::optional<Drift> drift =
      find_drift(commits.values, {series.threshold, series.better, series.is_exact});
  if (!drift) return;
  const std::string& since = timeline.commit_of(commits.runs.at(drift->since));
  health.drift.push_back({track.id,
                          fmt::format("{} over {} since {}, where it was {}", format_change(drift->change),
                                      count_of(commits.values.size() - 1 - drift->since, "measured commit"),
                                      short_commit(since), format_value(drift->accepted, track.kind.unit)),
                          since, drift->change});
}

void add_failure(const FailingCase& failing, const Timeline& timeline, Health& health) {
  CaseHistory history{.statuses = failing.statuses};
  for (const PastStatus& past : failing.statuses) {
    if (is_failure(past.status)) history.head = past.status;
  }
  const bool fails_now = is_failure(failing.statuses.back().status);
  Row row{.verdict = fails_now ? RowVerdict::broken_trunk : RowVerdict::unchanged, .passed_too = true};
  explain_failure(row, history, timeline.line.commits());
  const SeriesId series{failing.hardware, failing.id};
  if (row.verdict == RowVerdict::flaky) health.flaky.push_back({series, row.note});
  if (row.verdict == RowVerdict::broken_trunk)
    health.failing.push_back({series, fmt::format("{}: {}", kStatusWords.name(history.head), row.note)});
}

// Each series is held to its own rhythm, as some are measured on every push and some once a night.
class LastReports {
 public:
  explicit LastReports(const Timeline& timeline) : timeline_(timeline) {
    std::map<std::string, std::size_t> last_commit;
    for (const TimelineRun& run : timeline.runs) {
      const auto [last, is_first] = last_commit.emplace(run.hardware, run.commit);
      if (is_first || last->second != run.commit) ++commit_counts_[run.hardware];
      last->second = run.commit;
      ordinal_of_run_.push_back(commit_counts_[run.hardware]);
      present_ = std::max(present_, run.time);
    }
  }

  [[nodiscard]] bool is_absent(const SeriesValues& track) const {
    const std::vector<std::uint32_t>& runs = track.readings.runs;
    std::size_t most_skipped = 0;
    Timestamp::duration longest_wait{};
    for (std::size_t i = 1; i < runs.size(); ++i) {
      const std::size_t step = ordinal_of_run_[runs[i]] - ordinal_of_run_[runs[i - 1]];
      most_skipped = std::max(most_skipped, step > 0 ? step - 1 : 0);
      longest_wait = std::max(longest_wait, timeline_.runs[runs[i]].time - timeline_.runs[runs[i - 1]].time);
    }
    const TimelineRun& last = timeline_.runs[runs.back()];
    const bool is_late = present_ - last.time > 2 * longest_wait;
    const std::size_t missed = commit_counts_.at(track.id.hardware) - ordinal_of_run_[runs.back()];
    if (missed > 2 * most_skipped && (most_skipped == 0 || is_late)) return true;
    return is_late && present_ - last.time > kLongestRest && last.commit < timeline_.runs.back().commit;
  }

  [[nodiscard]] bool is_forgotten(const SeriesValues& track) const {
    return present_ - timeline_.runs[track.readings.runs.back()].time > kForgotten;
  }

 private:
  const Timeline& timeline_;
  std::map<std::string, std::size_t> commit_counts_;  // How many commits each hardware has measured.
  std::vector<std::size_t> ordinal_of_run_;           // What that count was at each run.
  Timestamp present_ = Timestamp::min();
};

// Finds the cases whose silence has a known cause: they fail, or have a newer version.
std::set<SeriesId> excused_cases(const Timeline& timeline) {
  std::set<SeriesId> excused;
  for (const FailingCase& failing : timeline.failures) {
    if (is_failure(failing.statuses.back().status)) excused.insert({failing.hardware, failing.id});
  }
  for (std::size_t i = 1; i < timeline.tracks.size(); ++i) {
    const SeriesId& older = timeline.tracks[i - 1].id;
    const SeriesId& newer = timeline.tracks[i].id;
    if (older.hardware == newer.hardware && older.id.version < newer.id.version &&
        older.id.label() == newer.id.label())
      excused.insert({older.hardware, older.id});
  }
  return excused;
}

// Of the processors that have measured a case, only the last to do so can be said to have stopped.
std::set<SeriesId> cases_measured_elsewhere_since(const Timeline& timeline) {
  std::map<CaseId, std::uint32_t> last_runs;
  for (const SeriesValues& track : timeline.tracks)
    last_runs[track.id.id] = std::max(last_runs[track.id.id], track.readings.runs.back());
  std::set<SeriesId> cases;
  for (const SeriesValues& track : timeline.tracks) {
    if (!cuda_index(track.id.id) && timeline.runs[last_runs[track.id.id]].hardware != track.id.hardware)
      cases.insert({track.id.hardware, track.id.id});
  }
  return cases;
}

void add_toolchain_changes(const AlertSeries& series, const Timeline& timeline, Health& health) {
  std::vector<const ToolchainSegment*> in_order;
  in_order.reserve(series.segments.size());
  for (const ToolchainSegment& segment : series.segments) in_order.push_back(&segment);
  std::ranges::sort(in_order, {}, [](const ToolchainSegment* segment) { return segment->runs.front(); });
  const std::string& hardware = series.track->id.hardware;
  for (std::size_t i = 1; i < in_order.size(); ++i) {
    const std::uint32_t run = in_order[i]->runs.front();
    if (!timeline.runs[run].is_news) continue;
    const std::string text = toolchain_difference(in_order[i - 1]->toolchain, in_order[i]->toolchain);
    const auto is_same = [&](const Remark& said) {
      return said.series.hardware == hardware && said.text == text;
    };
    if (std::ranges::none_of(health.toolchains, is_same))
      health.toolchains.push_back({{hardware}, text, timeline.commit_of(run)});
  }
}

}  // namespace

Health check_health(const Timeline& timeline, const std::vector<AlertSeries>& watched,
                    Processors processors) {
  Health health;
  const LastReports last_reports(timeline);
  std::set<SeriesId> excused = excused_cases(timeline);
  if (processors == Processors::rotating) excused.merge(cases_measured_elsewhere_since(timeline));
  for (const FailingCase& failing : timeline.failures) add_failure(failing, timeline, health);
  for (const AlertSeries& series : watched) {
    const SeriesValues& track = *series.track;
    add_toolchain_changes(series, timeline, health);
    if (!last_reports.is_absent(track)) {
      add_drift(series, timeline, health);
    } else if (!last_reports.is_forgotten(track) && !excused.contains({track.id.hardware, track.id.id})) {
      const std::uint32_t run = track.readings.runs.back();
      const std::string& commit = timeline.commit_of(run);
      const std::string day = split(format_timestamp(timeline.runs[run].time), 'T').front();
      health.stopped.push_back(
          {track.id, fmt::format("last reported at {}, on {}", short_commit(commit), day), commit});
    }
  }
  const auto size = [](const Remark& drift) { return std::abs(drift.change.value_or(0)); };
  std::ranges::stable_sort(health.drift, std::greater<>(), size);
  return health;
}

}  // namespace pawl::judge
