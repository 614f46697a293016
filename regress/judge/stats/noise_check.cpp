#include "regress/judge/stats/noise_check.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/results/statistics.h"
#include "regress/judge/stats/change_points.h"
#include "regress/judge/stats/noise.h"

namespace pawl::judge {
namespace {

// The chance, in each direction, that an innocent run has a row outside its interval.
constexpr double kFalseAlarmBudget = 0.01;
// Beyond the residuals seen, the tail is taken to fall off as Student's t with this many degrees.
constexpr double kTailDegrees = 4;
// The tail's scale is at least this many robust deviations, so no margin is under 2.3 deviations.
constexpr double kLeastScale = 0.6;
// In a larger suite, what a series did once in its window happens to some series in most runs.
constexpr std::size_t kSmallSuite = 5;
// A last segment shorter than this borrows residuals from earlier ones.
constexpr std::size_t kNoiseRuns = 50;
// A level of up to this many runs may be too short for detect_changes.
constexpr std::size_t kFreshRuns = 9;
// The newest runs may be such a level if they are all among this share of the farthest runs.
constexpr double kSuspectShare = 0.1;
// Outliers come in pairs too often for two runs to establish a level.
constexpr std::size_t kSettledRuns = 3;
constexpr double kSettledChance = 1e-4;

double t_above(double chance, double degrees) {
  namespace math = boost::math;
  using InDoubles = math::policies::policy<math::policies::promote_double<false>>;
  return math::quantile(math::complement(math::students_t_distribution<double, InDoubles>(degrees), chance));
}

// The newest runs that all lie far out on one side: a new level, or outliers.
struct Streak {
  std::size_t runs = 0;
  double chance = 1;  // The chance of such a streak in independent noise, by the earlier residuals' ranks.
};

// Splits past runs into levels. Keeps the last level's runs, and each run's logarithmic distance from its
// level.
class Levels {
 public:
  explicit Levels(Points past) : past_(past), current_(past), residuals_(past.size()) {
    measure(current_);
    for (const ChangePoint& change : detect_changes(past)) split_at(change.index);
    const std::vector<Streak> streaks = suspect_streaks();
    const auto rarest = std::ranges::min_element(streaks, {}, &Streak::chance);
    if (rarest != streaks.end() && rarest->runs >= kSettledRuns && rarest->chance < kSettledChance)
      split_at(past.size() - rarest->runs);
  }

  [[nodiscard]] Points current() const { return current_; }
  [[nodiscard]] Points residuals() const { return residuals_; }

  // Returns the streaks that may be a new level, the shortest first.
  [[nodiscard]] std::vector<Streak> suspect_streaks() const {
    const double side = residuals_.back() < 0 ? -1 : 1;
    double nearest = std::abs(residuals_.back());
    std::vector<Streak> streaks;
    for (std::size_t runs = 1; runs <= std::min(kFreshRuns, current_.size() / 2); ++runs) {
      const Points earlier = residuals().first(residuals_.size() - runs);
      nearest = std::min(nearest, side * residuals_[earlier.size()]);
      if (nearest <= 0) break;
      const auto is_as_far = [&](double other) { return side * other >= nearest; };
      const auto rank = static_cast<double>(std::ranges::count_if(earlier, is_as_far) + 1);
      const auto count = static_cast<double>(earlier.size() + 1);
      if (rank == 1 || rank / count <= kSuspectShare) streaks.push_back({runs, std::pow(rank / count, runs)});
    }
    return streaks;
  }

 private:
  void measure(Points segment) {
    const double log_level = std::log(median_of(segment));
    std::transform(segment.begin(), segment.end(), residuals_.begin() + (segment.data() - past_.data()),
                   [log_level](double run) { return std::log(run) - log_level; });
  }

  void split_at(std::size_t index) {
    const std::size_t later = past_.size() - index;
    measure(current_.first(current_.size() - later));
    current_ = current_.last(later);
    measure(current_);
  }

  Points past_;
  Points current_;
  std::vector<double> residuals_;
};

// Returns how far below (negative) and above its level noise may take a logarithm. On each side, the tail is
// fitted through the second farthest residual: a series that has had outliers will have more, but one
// alone must not blind the gate.
Interval noise_margins(Points residuals, std::size_t rows) {
  std::vector<double> sorted(residuals.begin(), residuals.end());
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  // A scale that comes from few runs is itself uncertain, which makes the tail heavier still.
  const double degrees = 1 / (1 / kTailDegrees + 2 / count);
  const auto reach = [degrees](std::size_t judged) {
    return t_above(kFalseAlarmBudget / static_cast<double>(std::max<std::size_t>(judged, 1)), degrees);
  };
  const double scales = reach(rows);
  const double least_scale = kLeastScale * robust_deviation(sorted);
  const double second_in_scales = t_above(2 / (count + 1), kTailDegrees);
  const double past_farthest = rows > kSmallSuite ? scales / reach(kSmallSuite) : 0;
  const auto margin = [&](double farthest, double second) {
    return std::max(scales * std::max(least_scale, second / second_in_scales), past_farthest * farthest);
  };
  return {-margin(-sorted[0], -sorted[1]), margin(sorted.back(), sorted[sorted.size() - 2])};
}

// Judges `value` against the level of `runs`, whose median has a variance of pi / 2 over their number.
GateResult against(Points runs, double value, const Interval& margins) {
  const double widening = std::sqrt(1 + std::numbers::pi / 2 / static_cast<double>(runs.size()));
  const double level = median_of(runs);
  const double ratio = value / level;
  return {.level = level,
          .change = ratio - 1,
          .interval = {ratio * std::exp(-widening * margins.high) - 1,
                       ratio * std::exp(-widening * margins.low) - 1},
          .runs = runs.size()};
}

// Joins two results, either of which may have the true level. The change is from the nearer level, and the
// interval allows for both.
GateResult either(const GateResult& one, const GateResult& other) {
  GateResult result = std::abs(std::log1p(other.change)) < std::abs(std::log1p(one.change)) ? other : one;
  result.interval = {std::min(one.interval.low, other.interval.low),
                     std::max(one.interval.high, other.interval.high)};
  return result;
}

}  // namespace

std::optional<GateResult> gate(std::span<const double> past, double value, std::size_t rows) {
  past = past.last(std::min(past.size(), kGateWindow));
  const auto usable = [](double x) { return std::isfinite(x) && x > 0; };
  if (past.size() < kGateMinimumRuns || !usable(value) || !std::ranges::all_of(past, usable))
    return std::nullopt;

  const Levels levels(past);
  const std::vector<Streak> streaks = levels.suspect_streaks();
  // What may be a new level is not noise. One far run is left in, as the margins allow for it.
  const std::size_t unsettled = !streaks.empty() && streaks.back().runs > 1 ? streaks.back().runs : 0;
  const Points noise = levels.residuals().first(past.size() - unsettled);
  const Interval margins =
      noise_margins(noise.last(std::min(noise.size(), std::max(levels.current().size(), kNoiseRuns))), rows);

  GateResult result = against(levels.current(), value, margins);
  for (const Streak& streak : streaks)
    result = either(result, against(past.last(streak.runs), value, margins));
  const double near_end = result.change < 0 ? result.interval.high : result.interval.low;
  result.detectable = std::abs((1 + result.change) / (1 + near_end) - 1);
  return result;
}

}  // namespace pawl::judge
