#include "regress/judge/stats/change_point_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "regress/judge/stats/noise.h"

namespace pawl::judge {
namespace {

// A level of up to this many runs may be too short for detect_changes.
constexpr std::size_t kShortLevelRuns = 12;
// With fewer earlier runs than this, only a cliff is proved.
constexpr std::size_t kFewestEarlierRuns = 5;
// The noise is the distance from its level that this share of the runs stay within.
constexpr double kNoiseShare = 0.9;
// This share of a level's runs may fall short of it: none of three, and one of five.
constexpr double kStragglers = 0.15;
// The margin for one series and one run, in units of the noise.
constexpr double kMargin = 2.5;
// Noise comes in spells, so the margin falls more slowly than with the root of the runs.
constexpr double kRunsPower = 0.35;
// A tail that falls with the sixth power gives any number of series the same rate of false alerts.
constexpr double kTailPower = 6;
// Noise that is learnt from few runs is enlarged. With this many runs, it is doubled.
constexpr double kCautionRuns = 10;
// An unproved change is worth a paired run from this many units of noise.
constexpr double kSuspectMargin = 1.5;
// A cliff is this many times the moves from run to run that kUsualShare of the runs stay within.
constexpr double kCliff = 20;
constexpr double kUsualShare = 0.75;
constexpr double kLeastNoise = 1e-9;
// Levels are told apart more finely than a threshold, or a small step would pass for noise.
constexpr double kFinestChange = 0.01;

// Puts the values on a scale where the noise does not depend on the level.
std::vector<double> scaled(Points values) {
  const auto [lowest, highest] = std::ranges::minmax_element(values);
  const double size = std::max({-*lowest, *highest, kLeastNoise});
  std::vector<double> points;
  points.reserve(values.size());
  for (const double value : values) points.push_back(*lowest > 0 ? std::log(value) : value / size);
  return points;
}

// Returns where the newest runs may have left the level of `points`, or the number of points if they have
// not.
std::size_t fresh_start(Points points) {
  std::size_t best = points.size();
  double most = 0;
  for (std::size_t runs = 1; runs <= std::min(kShortLevelRuns, points.size() - 1); ++runs) {
    const double before = median_of(points.first(points.size() - runs));
    const double after = median_of(points.last(runs));
    double gain = 0;
    for (const double point : points.last(runs)) gain += std::abs(point - before) - std::abs(point - after);
    if (gain > most) best = points.size() - runs;
    most = std::max(most, gain);
  }
  return best;
}

// Finds the cliffs: places where all of the runs just before lie far from all of the runs just after.
// detect_changes takes a short level for outliers however far off it is, so it would pass for noise ever
// after.
std::set<std::size_t> cliffs_in(Points points, double threshold) {
  const double least = std::max(kCliff * quantile(step_sizes(points), kUsualShare), std::log1p(threshold));
  std::set<std::size_t> cliffs;
  for (std::size_t run = kLevelRuns; run + kLevelRuns <= points.size(); ++run) {
    const double* at = &points[run];
    const auto [old_low, old_high] = std::minmax_element(at - kLevelRuns, at);
    const auto [new_low, new_high] = std::minmax_element(at, at + kLevelRuns);
    if (std::max(*new_low - *old_high, *old_low - *new_high) > least) cliffs.insert(run);
  }
  return cliffs;
}

bool differ(Points values, const Segment& old, const Segment& next, double threshold) {
  return std::abs(ChangePoint{next.begin, median_of(old.of(values)), median_of(next.of(values))}.change()) >
         threshold;
}

// Only the last level may be short. Any other short level is an outlier, or the way from one level to the
// next.
std::vector<Segment> levels_of(Points values, Points points, double threshold, std::set<std::size_t> starts) {
  std::vector<Segment> levels{{0, values.size()}};
  const auto split_at = [&](std::size_t run) {
    levels.back().end = run;
    if (levels.back().size() < kLevelRuns) levels.pop_back();
    levels.push_back({run, values.size()});
  };
  for (const ChangePoint& change : detect_changes(values, std::min(threshold, kFinestChange)))
    starts.insert(change.index);
  for (const std::size_t start : starts) split_at(start);
  const Segment last = levels.back();
  const std::size_t fresh = last.begin + fresh_start(last.of(points));
  if (fresh < last.end && differ(values, {last.begin, fresh}, {fresh, last.end}, threshold)) split_at(fresh);
  return levels;
}

// Learns the noise from the runs before `end`, each by its distance from its own level.
double noise_before(std::size_t end, Points points, const std::vector<Segment>& levels) {
  std::vector<double> distances;
  for (const Segment& level : levels) {
    if (level.end > end) break;
    const double middle = median_of(level.of(points));
    for (const double point : level.of(points)) distances.push_back(std::abs(point - middle));
  }
  const double caution = 1 + kCautionRuns / static_cast<double>(distances.size());
  return std::max(quantile(distances, kNoiseShare), kLeastNoise) * caution;
}

// Returns how far most of the new level's runs are from the old level, in units of what chance does.
double strength_of(Points points, const std::vector<Segment>& levels, const Segment& old,
                   const Segment& next) {
  const double before = median_of(old.of(points));
  const double side = median_of(next.of(points)) > before ? 1 : -1;
  std::vector<double> moves;
  for (const double point : next.of(points)) moves.push_back(side * (point - before));
  // A short level lies close to its own median, which says nothing about the noise.
  const double noise = noise_before(next.size() <= kShortLevelRuns ? next.begin : next.end, points, levels);
  const double chance =
      std::pow(1 / static_cast<double>(next.size()) + 1 / static_cast<double>(old.size()), kRunsPower);
  return quantile(moves, kStragglers) / (noise * chance);
}

// A run between the two levels could belong to either, so the range is widened to include that run.
void widen(CheckedChangePoint& change, Points points, const Segment& old, const Segment& next) {
  constexpr double kClear = 1.0 / 3;
  const double before = median_of(old.of(points));
  const double after = median_of(next.of(points));
  const auto progress = [&](std::size_t run) { return (points[run] - before) / (after - before); };
  while (change.last_old > old.begin && progress(change.last_old) > kClear) --change.last_old;
  while (change.index + 1 < next.end && progress(change.index) < 1 - kClear) ++change.index;
}

}  // namespace

std::vector<CheckedChangePoint> check_change_points(std::span<const double> values, double threshold,
                                                    std::size_t series) {
  if (values.size() <= kLevelRuns) return {};
  const auto [lowest, highest] = std::ranges::minmax_element(values);
  if (*highest - *lowest <= threshold * *lowest) return {};
  const std::vector<double> points = scaled(values);
  const std::set<std::size_t> cliffs = cliffs_in(points, threshold);
  const std::vector<Segment> levels = levels_of(values, points, threshold, cliffs);
  const double margin =
      kMargin * std::pow(static_cast<double>(std::max<std::size_t>(series, 1)), 1 / kTailPower);

  std::vector<CheckedChangePoint> changes;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const Segment& old = levels[i - 1];
    const Segment& next = levels[i];
    if (!differ(values, old, next, threshold)) continue;
    const double strength = strength_of(points, levels, old, next);
    const bool knows_noise =
        next.begin >= kFewestEarlierRuns || next.size() > kShortLevelRuns || cliffs.contains(next.begin);
    CheckedChangePoint change{{next.begin, median_of(old.of(values)), median_of(next.of(values))},
                              old.end - 1,
                              knows_noise && next.size() >= kLevelRuns && strength >= margin};
    // The newest few runs may yet prove to be outliers of the level before them.
    const bool is_present =
        i + 1 == levels.size() || (i + 2 == levels.size() && levels.back().size() <= kShortLevelRuns);
    if (!change.is_proved && (!is_present || strength < kSuspectMargin)) continue;
    widen(change, points, old, next);
    changes.push_back(change);
  }
  return changes;
}

}  // namespace pawl::judge
