#include "regress/judge/steps/history.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/in_parallel.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/row.h"
#include "regress/judge/stats/drift.h"
#include "regress/judge/stats/noise_check.h"

namespace pawl::judge {
namespace {

constexpr std::size_t kDriftsNamed = 5;
constexpr std::size_t kRecentCommits = 15;

// A row that was decided from two values, and its series.
struct Candidate {
  Row* row = nullptr;
  const SeriesValues* past = nullptr;
  double factor = 1;  // Converts the series' unit to the row's.
};

// A candidate with its series in the row's unit. Each is made only when it is judged, as thousands would not
// stay in the processor's cache.
struct JudgedSeries {
  Row* row = nullptr;
  double base = 0;
  double head = 0;
  double tolerance = 0;  // This is never the paired tolerance, as pairing the head makes history no finer.
  Readings readings;
  Readings by_commit;
};

std::optional<Candidate> candidate_of(Row& row, const History& history) {
  // `error` is held to its bound, and a ratio of decibels means nothing.
  if (!row.base || !row.head || row.metric == "error" || is_decibels(row.unit)) return std::nullopt;
  const auto found = history.series.find(row.series());
  if (found == history.series.end() || found->second.readings.values.empty()) return std::nullopt;
  const std::optional<double> factor = conversion_factor(found->second.kind.unit, row.unit);
  return factor ? std::optional(Candidate{&row, &found->second, *factor}) : std::nullopt;
}

JudgedSeries judged_series_of(const Candidate& candidate, const std::vector<Rule>& rules) {
  Row& row = *candidate.row;
  JudgedSeries series{&row, row.base.value_or(0), row.head.value_or(0), tolerance_of(row, row.policy(rules)),
                      candidate.past->readings};
  for (double& value : series.readings.values) value *= candidate.factor;
  series.by_commit = commit_medians(series.readings);
  return series;
}

std::optional<Drift> drift_of(const JudgedSeries& series) {
  const Row& row = *series.row;
  if (row.ignored || !row.has_direction) return std::nullopt;
  std::vector<double> values = series.by_commit.values;
  // A paired head was timed under other conditions than the stored runs, so only its ratio carries over.
  values.push_back(row.is_paired() ? values.back() * series.head / series.base : series.head);
  return find_drift(
      values,
      {.tolerance = series.tolerance, .better = row.better, .is_exact = row.evidence == Evidence::exact});
}

bool can_be_gated(const Candidate& candidate) {
  const std::vector<double>& values = candidate.past->readings.values;
  return candidate.row->is_noisy && candidate.row->base > 0.0 && candidate.row->head > 0.0 &&
         !candidate.row->is_paired() && values.size() >= kGateMinimumRuns &&
         std::all_of(values.end() - std::min(values.size(), kGateWindow), values.end(),
                     [&](double value) { return value * candidate.factor > 0; });
}

bool is_change(RowVerdict verdict) {
  return verdict == RowVerdict::regressed || verdict == RowVerdict::improved;
}

// A level takes a few runs to learn. Until then, a move that the base had already made is not the head's.
bool base_had_moved(const JudgedSeries& series, const GateResult& gated, bool drifts) {
  const double base = series.by_commit.values.back();
  const double direction = gated.change > 0 ? 1 : -1;
  const bool own_step = direction * (series.head / base - 1) > series.tolerance;
  return !own_step && (drifts || direction * (base / gated.level - 1) > gated.detectable / 2);
}

void judge_by_noise(const JudgedSeries& series, const GateResult& gated, bool drifts,
                    const std::vector<Rule>& rules) {
  Row& row = *series.row;
  const RowVerdict by_tolerance = row.verdict;
  const auto judge_against = [&](double base) {
    const double scale = gated.level / base;
    const double change = series.head / base - 1;
    const Interval interval{(1 + gated.interval.low) * scale - 1, (1 + gated.interval.high) * scale - 1};
    row.base = base;
    row.change = change;
    row.interval = interval;
    row.verdict = outcome_within(change, interval, series.tolerance, row.better);
  };
  judge_against(gated.level);
  if (is_change(row.verdict) && base_had_moved(series, gated, drifts)) {
    judge_against(series.by_commit.values.back());
    // The head lies between the level and the base, and either may be the truth.
    if (is_change(row.verdict)) row.verdict = RowVerdict::inconclusive;
    if (!drifts)
      add_note(row, "the base had already left the earlier level of " + format_value(gated.level, row.unit));
  } else if (std::abs(series.base / gated.level - 1) > series.tolerance ||
             (row.verdict != by_tolerance && is_change(row.verdict))) {
    add_note(row, fmt::format("the base is the level of the last {}; its own run gave {}",
                              count_of(gated.runs, "run"), format_value(series.base, row.unit)));
  }
  row.evidence = Evidence::history;
  row.detectable = gated.detectable;
  set_blocking(row, rules);
}

struct DriftNote {
  double size = 0;
  std::string text;
};

DriftNote note_drift(const JudgedSeries& series, const Drift& drift, const History& history) {
  Row& row = *series.row;
  const std::string text = fmt::format(
      "{} over {} since {}, where it was {}, in steps that were each within the tolerance of {}",
      format_change(drift.change), count_of(series.by_commit.runs.size() - drift.since, "measured commit"),
      short_commit(history.commits.at(series.by_commit.runs.at(drift.since))),
      format_value(drift.accepted, row.unit), format_percent(series.tolerance));
  add_note(row, "drift: " + text);
  return {std::abs(drift.change),
          fmt::format("Slow drift in {} of {} on {}: {}.", row.metric, row.id.label(), row.hardware, text)};
}

void add_drift_notes(std::vector<DriftNote> notes, Verdict& verdict) {
  std::ranges::sort(notes, [](const DriftNote& one, const DriftNote& other) {
    return one.size != other.size ? one.size > other.size : one.text < other.text;
  });
  for (std::size_t i = 0; i < std::min(notes.size(), kDriftsNamed); ++i)
    verdict.notes.push_back(notes[i].text);
  if (notes.size() > kDriftsNamed) {
    verdict.notes.push_back(fmt::format("There is drift in {}; --format csv lists every row with its note.",
                                        count_of(notes.size() - kDriftsNamed, "more row")));
  }
}

}  // namespace

void apply_history(Verdict& verdict, const History& history, const std::vector<Rule>& rules,
                   std::size_t jobs) {
  for (const std::string& note : history.notes) add_once(verdict.notes, note);
  std::vector<Candidate> candidates;
  for (Row& row : verdict.rows) {
    if (row.verdict == RowVerdict::failed || row.verdict == RowVerdict::broken_trunk) {
      const auto found = history.cases.find({row.hardware, row.id});
      if (found != history.cases.end()) explain_failure(row, found->second, history.commits);
    } else if (const std::optional<Candidate> candidate = candidate_of(row, history)) {
      candidates.push_back(*candidate);
    }
  }
  const std::size_t gated_rows = jobs * std::ranges::count_if(candidates, can_be_gated);
  std::vector<DriftNote> drifts(candidates.size());
  for_each_in_parallel(candidates.size(), [&](std::size_t i) {
    const Candidate& candidate = candidates[i];
    const JudgedSeries series = judged_series_of(candidate, rules);
    const std::optional<Drift> drift = drift_of(series);
    if (const auto gated =
            can_be_gated(candidate) ? gate(series.readings.values, series.head, gated_rows) : std::nullopt)
      judge_by_noise(series, *gated, drift.has_value(), rules);
    if (drift) drifts[i] = note_drift(series, *drift, history);
  });
  std::erase_if(drifts, [](const DriftNote& note) { return note.text.empty(); });
  add_drift_notes(std::move(drifts), verdict);
}

void add_recent_values(Verdict& verdict, const std::map<SeriesId, SeriesValues>& series) {
  for (Row& row : verdict.rows) {
    const auto found = series.find(row.series());
    const std::optional<double> factor =
        found == series.end() ? std::nullopt : conversion_factor(found->second.kind.unit, row.unit);
    if (!factor) continue;
    const std::vector<double> values = commit_medians(found->second.readings).values;
    row.recent.assign(values.end() - std::min(values.size(), kRecentCommits), values.end());
    for (double& value : row.recent) value *= *factor;
  }
}

}  // namespace pawl::judge
