#include "regress/judge/steps/paired.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/results/outputs.h"
#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/metrics.h"
#include "regress/judge/row.h"
#include "regress/judge/steps/explain.h"

namespace pawl::judge {
namespace {

// A pass is wrong only if the one row that is truly worse is cleared, so this risk need not be shared among
// rows. The interval is two-sided, so half of the risk lies on the side that matters.
constexpr double kProofRisk = 0.05;
// An interval from fewer rounds than this may decide the row, but is too wide to be worth reading.
constexpr std::size_t kUsualRounds = 10;
constexpr std::size_t kConfirmingRounds = 12;
constexpr std::size_t kRoundsToClear = 3;
constexpr std::size_t kParentsToClear = 2;
constexpr std::size_t kRoundsOfPlacement = 5;
// The means of a round are noisier than its medians, so a gap between the two that is below this says
// nothing.
constexpr double kLeastTailCost = 0.03;

// is_placement knows a row by this note, as it must also know the rows that are read back from a verdict
// file.
constexpr const char* kPlacementNote =
    "the code and the data are the same, so this comes from where they lie in memory";

double harm_of_round(const Round& round, Better better) {
  return harm_of(std::expm1(round.log_ratio), better);
}

Round first_readings(const Row& row) {
  return summarise_round({row.base.value_or(0)}, {row.head.value_or(0)});
}

double median_over(const std::vector<Round>& rounds, double Round::*field) {
  std::vector<double> values;
  values.reserve(rounds.size());
  for (const Round& round : rounds) values.push_back(round.*field);
  return median(values);
}

// Returns no change if every round gave only a mean.
std::optional<double> change_of_median_call(const PairedSeries& series) {
  std::vector<Round> rounds = series.rounds;
  std::erase_if(rounds, [](const Round& round) { return round.is_mean; });
  return rounds.empty() ? std::nullopt : std::optional(estimate_change(rounds, 1).change);
}

// Whether the mean call has grown by more than the median call, as when one call in 100 stalls.
bool has_costly_tail(const PairedSeries& series, double tolerance) {
  if (series.long_rounds.empty()) return false;
  const std::optional<double> median_call = change_of_median_call(series);
  const double mean_call = std::expm1(median_over(series.long_rounds, &Round::log_ratio));
  return median_call && mean_call > tolerance &&
         (1 + mean_call) / (1 + *median_call) - 1 > std::max({tolerance, kLeastTailCost, *median_call});
}

// Forks share their parent's addresses and hash seeds, so they may clear a row sooner, but only rounds may
// blame or credit it.
bool do_forks_clear(const PairedSeries& series, double tolerance, double margin) {
  const auto is_quiet = [&](const Round& round) {
    return std::abs(std::expm1(round.log_ratio)) <= margin / 2;
  };
  const auto is_within_tolerance = [&](const std::vector<Round>& rounds) {
    return std::abs(estimate_change(rounds, 1).change) <= tolerance;
  };
  return series.rounds.size() >= kParentsToClear && series.forks.size() > series.rounds.size() &&
         std::ranges::all_of(series.rounds, is_quiet) && is_within_tolerance(series.rounds) &&
         is_within_tolerance(series.forks);
}

// What a row's rounds say so far.
struct RoundsSoFar {
  const std::vector<Round>* rounds = nullptr;  // These may be the long rounds, or the forks.
  bool is_of_tail = false;
  bool has_ratio = true;
  double tolerance = 0;  // The tolerance is a fraction here, even for decibels.
  double margin = 0;
  PairedEstimate estimate;
  double harm = 0;
  std::optional<double> at_most;
  RowVerdict verdict = RowVerdict::inconclusive;
  bool is_cleared = false;
  bool is_unproven = false;
  bool is_same_code = false;  // The look found the same code, and the timings agree.
  bool is_placement = false;
};

Likeness likeness_of(const Row& row, const PairedRules& rules) {
  if (rules.likenesses == nullptr) return Likeness::unknown;
  const auto found = rules.likenesses->find(row.id);
  if (found == rules.likenesses->end()) return Likeness::unknown;
  // A trace covers only the timed region, and says nothing of a case's other metrics.
  return found->second == Likeness::same_files || is_timing(row.metric, {row.unit}) ? found->second
                                                                                    : Likeness::unknown;
}

// The look can miss a change, so the timings must agree with it. One round will do if it is well within the
// tolerance.
bool is_borne_out(Likeness likeness, const Row& row, const PairedSeries& series, const RoundsSoFar& found) {
  const std::size_t rounds = found.rounds->size();
  if (likeness == Likeness::same_files && found.verdict != RowVerdict::regressed)
    return (rounds == 0 ? harm_of_round(first_readings(row), row.better) : found.harm) <= found.margin;
  if (likeness == Likeness::unknown || rounds == 0) return false;
  // A round of forks costs seconds. Chance alone moves it by about the tolerance, and its mean by twice that.
  if (!series.forks.empty())
    return found.harm >= -found.margin && found.harm <= (found.is_of_tail ? 3 : 1.5) * found.tolerance;
  if (found.is_of_tail) return false;
  // More gain than loss is allowed, as a small gain is most likely chance and hides no regression.
  return found.harm >= -2 * found.tolerance &&
         found.harm <= (rounds == 1 ? found.tolerance / 2 : found.tolerance);
}

// Narrows the interval's worse end to `own`. Blaming a row needs the wide interval, whose risk all rows
// share, but bounding its harm needs only the row's own.
void tighten(Interval& interval, const Interval& own, double tolerance, Better better) {
  if (better == Better::lower) {
    interval.high = std::min(interval.high, std::max(own.high, tolerance));
  } else {
    interval.low = std::max(interval.low, std::min(own.low, -tolerance));
  }
}

RoundsSoFar find(const Row& row, const PairedSeries& series, const PairedRules& rules) {
  const Policy policy = row.policy(rules.rules);
  RoundsSoFar found{.tolerance = paired_tolerance_of(row, policy)};
  if (is_decibels(row.unit)) found.tolerance /= std::max(1.0, std::abs(row.base.value_or(1)));
  found.margin = std::max(rules.proof_margin, 2 * found.tolerance);
  found.is_of_tail = has_costly_tail(series, found.tolerance);
  found.rounds = found.is_of_tail                                        ? &series.long_rounds
                 : do_forks_clear(series, found.tolerance, found.margin) ? &series.forks
                                                                         : &series.rounds;
  const std::vector<Round>& rounds = *found.rounds;
  found.has_ratio = !is_decibels(row.unit) && std::ranges::all_of(rounds, [](const Round& round) {
    return round.base > 0 && round.head > 0;
  });

  found.estimate = estimate_change(rounds, rules.rows);
  found.harm = harm_of(found.estimate.change, row.better);
  if (const std::optional<Interval> own = estimate_with_risk(rounds, kProofRisk).interval) {
    found.at_most = harm_of(worse_end(*own, row.better), row.better);
    if (found.estimate.interval && std::abs(found.harm) <= found.tolerance)
      tighten(*found.estimate.interval, *own, found.tolerance, row.better);
  }
  if (found.estimate.interval)
    found.verdict =
        outcome_within(found.estimate.change, *found.estimate.interval, found.tolerance, row.better);
  const Likeness likeness = likeness_of(row, rules);
  found.is_same_code = series.scrutiny != Scrutiny::repeat && is_borne_out(likeness, row, series, found);
  found.is_placement =
      likeness >= Likeness::same_code_and_data && !found.is_same_code &&
      rounds.size() >= kRoundsOfPlacement && std::abs(found.harm) <= found.margin &&
      (found.verdict == RowVerdict::regressed || found.at_most.value_or(INFINITY) <= found.margin);
  found.is_cleared = found.is_same_code || found.is_placement ||
                     (series.scrutiny != Scrutiny::prove && rounds.size() >= kRoundsToClear &&
                      found.harm <= found.tolerance);
  found.is_unproven = policy.action.value_or(Action::block) == Action::block &&
                      found.verdict != RowVerdict::regressed && !found.is_cleared &&
                      !(found.at_most && *found.at_most <= found.margin + kRoundingSlack);
  return found;
}

// Whether an exact row's one round gave what its first readings did.
bool is_repeated(const Row& row, const PairedSeries& series) {
  if (series.scrutiny != Scrutiny::repeat || series.rounds.empty()) return false;
  const double first = first_readings(row).log_ratio;
  return std::abs(series.rounds.front().log_ratio - first) <= std::abs(first) / 10;
}

bool is_suspect(const Row& row, const RoundsSoFar& found) {
  const auto looks_worse = [&](const Round& round) {
    return harm_of_round(round, row.better) > found.tolerance;
  };
  if (found.rounds->empty()) return looks_worse(first_readings(row));
  return found.harm > found.margin || std::ranges::all_of(*found.rounds, looks_worse);
}

// Whether more rounds could hardly change the row's verdict.
bool is_settled(const RoundsSoFar& found) {
  if (!found.estimate.interval) return false;
  const auto [low, high] = *found.estimate.interval;
  const bool has_moved = found.verdict == RowVerdict::regressed || found.verdict == RowVerdict::improved;
  if (found.rounds->size() < kUsualRounds)
    return found.verdict == RowVerdict::regressed && (low > found.margin || high < -found.margin);
  // The interval must clear half the tolerance. Stopping as soon as it excludes zero would catch a harmless
  // change at a moment when it looks large.
  return found.verdict == RowVerdict::unchanged ||
         (has_moved && (low > found.tolerance / 2 || high < -found.tolerance / 2));
}

// Recomputes the derived rates for the paired times `base` and `head`, and drops the other derived metrics.
void rescale_derived(Row& row, double base, double head) {
  const auto found = row.derived.find("cpu_time");
  const DerivedMetric processor = found == row.derived.end() ? DerivedMetric() : found->second;
  const double factor = conversion_factor(processor.unit, row.unit).value_or(0);
  std::erase_if(row.derived, [](const auto& entry) { return !is_rate(entry.second.unit); });
  for (auto& [name, rate] : row.derived) {
    std::pair times{row.base.value_or(base), row.head.value_or(head)};
    // Google Benchmark divides by the processor's time unless told otherwise. The right clock is the one by
    // which both sides did the same work.
    const auto gap_in_work = [&](const std::pair<double, double>& by) {
      return std::abs(std::log(rate.head.value_or(1) * by.second / (rate.base.value_or(1) * by.first)));
    };
    const std::pair processor_times{processor.base.value_or(0) * factor, processor.head.value_or(0) * factor};
    if (gap_in_work(processor_times) < gap_in_work(times)) times = processor_times;
    if (rate.base) *rate.base *= times.first / base;
    if (rate.head) *rate.head *= times.second / head;
  }
}

// Returns the base and head to show, which differ by exactly the estimated change. The slower one is shown as
// measured, since noise is a smaller share of it.
std::pair<double, double> levels_of(const RoundsSoFar& found) {
  const double base = median_over(*found.rounds, &Round::base);
  const double head = median_over(*found.rounds, &Round::head);
  const double ratio = 1 + found.estimate.change;
  if (!found.has_ratio) return {base, head};
  return found.harm > 0 ? std::pair(head / ratio, head) : std::pair(base, base * ratio);
}

void show_rounds(Row& row, const PairedSeries& series, const RoundsSoFar& found) {
  const auto [base, head] = levels_of(found);
  rescale_derived(row, base, head);
  row.base = base;
  row.head = head;
  row.functions = operator_changes(median_times(series.base_operators), median_times(series.head_operators));
  if (found.is_cleared && !found.estimate.interval && found.harm >= -found.tolerance)
    row.verdict = RowVerdict::unchanged;
  if (!found.has_ratio) {
    if (base != 0) row.change = head / base - 1;
    return;
  }
  row.change = found.estimate.change;
  row.interval = found.estimate.interval;
  row.at_most = found.at_most;
  if (row.interval) {
    const double blaming_end = row.better == Better::lower ? row.interval->low : row.interval->high;
    row.detectable =
        std::max(found.tolerance, std::expm1(std::abs(std::log((1 + *row.change) / (1 + blaming_end)))));
  } else if (!found.is_cleared) {
    add_note(row, fmt::format("{}, too few for an interval", count_of(found.rounds->size(), "round")));
  }
  if (found.is_of_tail) {
    add_note(
        row,
        fmt::format("this is the mean call; the median call changed by {}, so the cost falls on a few calls",
                    format_change(change_of_median_call(series).value_or(0))));
  }
}

void settle_as_same_code(Row& row) {
  row.verdict = RowVerdict::unchanged;
  row.evidence = Evidence::same_code;
  row.blocks = false;
  row.interval.reset();
  row.detectable.reset();
  row.at_most = std::max(0.0, harm_of(row.change.value_or(0), row.better));
}

// Both sides ran the same files, so any difference between their readings is noise.
void settle_unmeasured(Row& row) {
  rescale_derived(row, *row.head, *row.head);
  row.base = row.head;
  row.change = 0;
  settle_as_same_code(row);
}

void judge_paired(Row& row, const PairedSeries& series, const PairedRules& rules) {
  const RoundsSoFar found = find(row, series, rules);
  row.tolerance = paired_tolerance_of(row, row.policy(rules.rules));
  row.evidence = Evidence::paired;
  row.verdict = found.verdict;
  row.gap = found.is_unproven && !series.is_of_new_entry ? Gap::unproven : Gap::none;
  row.note.clear();
  row.change.reset();
  row.interval.reset();
  row.detectable.reset();
  if (series.scrutiny == Scrutiny::repeat) add_note(row, "its value varies from run to run");
  if (series.has_steady_allocator)
    add_note(row, "its processes fell into modes, so the allocator was held steady");
  if (!series.problem.empty()) add_note(row, "pairing stopped: " + series.problem);
  if (series.rounds.empty() && series.problem.empty() && !found.is_same_code)
    add_note(row, "not reached within the budget");
  if (!series.rounds.empty()) show_rounds(row, series, found);
  set_blocking(row, rules.rules);
  if (found.is_same_code && series.rounds.empty()) return settle_unmeasured(row);
  if (found.is_same_code || found.is_placement) settle_as_same_code(row);
  if (!found.is_placement) return;
  row.at_most = std::max(0.0, found.at_most.value_or(found.harm));
  add_note(row, kPlacementNote);
}

}  // namespace

bool is_placement(const Row& row) {
  return row.note.ends_with(kPlacementNote) && harm_of(row.change.value_or(0), row.better) > 0;
}

bool falls_into_modes(const Row& row, const PairedSeries& series) {
  constexpr double kLeastGap = 0.15;
  constexpr double kLeastLossOfBase = 0.1;
  constexpr std::size_t kLeastRoundsOfMode = 2;
  if (!is_timing(row.metric, {row.unit})) return false;
  std::vector<double> harms;
  harms.reserve(series.rounds.size());
  for (const Round& round : series.rounds) harms.push_back(std::log1p(harm_of_round(round, row.better)));
  std::ranges::sort(harms);
  // The base must be the slow side in some rounds, as modes that only the head has are the change's doing.
  for (std::size_t upper = kLeastRoundsOfMode; upper + kLeastRoundsOfMode <= harms.size(); ++upper) {
    if (harms[upper] - harms[upper - 1] > kLeastGap && harms[upper - 1] < -kLeastLossOfBase) return true;
  }
  return false;
}

double paired_tolerance_of(const Row& row, const Policy& policy) {
  const bool is_speed = row.metric != kCompileTime && is_timing(row.metric, {row.unit});
  return is_speed ? std::max(policy.paired_tolerance, least_tolerance(row)) : tolerance_of(row, policy);
}

Scrutiny scrutiny_of(const Row& row, const Policy& policy) {
  // A row with no tolerance is held to an expected count, and not to the base.
  if (row.ignored || !row.has_direction || !row.base || !row.head || !row.tolerance) return Scrutiny::none;
  if (row.metric == kOutputMetric) return Scrutiny::none;
  if (!row.is_noisy)
    return row.blocks && row.verdict == RowVerdict::regressed ? Scrutiny::repeat : Scrutiny::none;
  const bool has_ratio = *row.base > 0 && *row.head > 0 && !is_decibels(row.unit);
  if (has_ratio && !row.is_resident_size && row.metric != kCompileTime) return Scrutiny::prove;
  Row by_readings = row;
  compare_values(by_readings, *row.base, *row.head, tolerance_of(row, policy));
  return by_readings.verdict == RowVerdict::regressed ? Scrutiny::confirm : Scrutiny::none;
}

RowNeed need_of(const Row& row, const PairedSeries& series, const PairedRules& rules) {
  if (!series.problem.empty() || is_repeated(row, series)) return {};
  const RoundsSoFar found = find(row, series, rules);
  RowNeed wanted{Need::precision, series.rounds.empty() || found.is_of_tail,
                 found.verdict == RowVerdict::inconclusive && found.harm > found.tolerance / 2,
                 found.verdict == RowVerdict::regressed, found.is_unproven};
  if (found.is_cleared || is_settled(found)) {
    wanted.need = Need::nothing;
  } else if (found.verdict == RowVerdict::regressed) {
    wanted.need = Need::precision;
  } else if (found.rounds->size() < kConfirmingRounds &&
             (series.scrutiny != Scrutiny::prove || is_suspect(row, found))) {
    wanted.need = Need::confirmation;
  } else if (found.is_unproven || found.harm > found.tolerance) {
    wanted.need = Need::decision;
  }
  return wanted;
}

std::size_t rounds_to_decide(const Row& row, const PairedSeries& series, const PairedRules& rules) {
  if (!series.problem.empty() || is_repeated(row, series)) return 0;
  const RoundsSoFar found = find(row, series, rules);
  if (!found.is_unproven) return 0;
  // Wherever the true change lies, it is at least half the margin away from either zero or the margin.
  return rounds_for_width(*found.rounds, std::log1p(found.margin) / 2, kProofRisk);
}

void apply_pairs(Verdict& verdict, const Pairs& pairs, const PairedRules& rules) {
  if (pairs.empty() && (rules.likenesses == nullptr || rules.likenesses->empty())) return;
  for (Row& row : verdict.rows) {
    if (!row.base || !row.head) continue;
    const auto found = pairs.find(row.series());
    if (found == pairs.end()) {
      if (likeness_of(row, rules) == Likeness::same_files && row.verdict != RowVerdict::failed)
        settle_unmeasured(row);
      continue;
    }
    const PairedSeries& series = found->second;
    // An exact row that could not be repeated stands on its first readings.
    if (is_repeated(row, series) || (series.scrutiny == Scrutiny::repeat && series.rounds.empty())) continue;
    judge_paired(row, series, rules);
  }
}

}  // namespace pawl::judge
