#include "regress/judge/stats/drift.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/results/statistics.h"
#include "regress/judge/row.h"
#include "regress/judge/stats/change_points.h"

namespace pawl::judge {
namespace {

// With fewer commits than this, a noisy series' trend cannot be told from chance.
constexpr std::size_t kFewestNoisyCommits = 8;
// A series is followed commit by commit if the tolerance is this many times the noise of one step.
constexpr double kQuietRatio = 2.5;
// In any other series, the present is the median of the last few commits, and drift must be this many
// times the noise of one step.
constexpr std::size_t kPresentCommits = 5;
constexpr double kClearRatio = 3;

struct Plateau {
  std::size_t last = 0;  // The last commit of the plateau.
  double value = 0;
  bool accepted = false;  // The plateau began with one step beyond the tolerance, which was reported then.
};

double size_of(double from, double to) { return std::abs(to / from - 1); }

// Measures the noise of the steps between commits. A steady trend moves every step alike, so it adds no
// noise.
double step_noise(std::span<const double> values) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < values.size(); ++i) steps.push_back(std::log(values[i] / values[i - 1]));
  return robust_deviation(steps);
}

// Drops a lone outlier, and keeps steps and slopes as they are.
double median_around(std::span<const double> values, std::size_t middle) {
  middle = std::clamp<std::size_t>(middle, 1, values.size() - 2);
  const auto [low, high] = std::minmax(values[middle - 1], values[middle + 1]);
  return std::clamp(values[middle], low, high);
}

std::vector<Plateau> commit_levels(std::span<const double> values, double limit) {
  std::vector<Plateau> levels;
  levels.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    levels.push_back({i, values[i], i == 0 || size_of(values[i - 1], values[i]) > limit});
  return levels;
}

std::vector<Plateau> smoothed_levels(std::span<const double> values, double limit) {
  std::vector<double> smooth;
  smooth.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) smooth.push_back(median_around(values, i));
  // The ends follow Tukey's rule, as a plain median would flatten them.
  const auto end = [](double own, double next, double after) {
    const double extended = 3 * next - 2 * after;
    return std::clamp(own, std::min(next, extended), std::max(next, extended));
  };
  const std::size_t last = values.size() - 1;
  smooth[0] = end(values[0], smooth[1], smooth[2]);
  smooth[last] = end(values[last], smooth[last - 1], smooth[last - 2]);
  return commit_levels(smooth, limit);
}

// A slope under noise also comes out as steps; a real step makes most of its move at once.
bool is_abrupt(std::span<const double> values, std::size_t first, double move, double limit) {
  const double jump =
      size_of(median_around(values, std::max<std::size_t>(first, 2) - 2), median_around(values, first + 1));
  return jump > limit / 2 && jump > 0.6 * move;
}

std::vector<Plateau> detected_levels(std::span<const double> values, double limit, double noise) {
  const std::size_t last = values.size() - 1;
  std::vector<Plateau> levels;
  for (const ChangePoint& point : detect_changes(values)) {
    if (levels.empty()) levels.push_back({.value = point.before, .accepted = true});
    levels.back().last = point.index - 1;
    levels.push_back({last, point.after, is_abrupt(values, point.index, std::abs(point.change()), limit)});
  }
  if (levels.empty())
    levels.push_back({.last = last, .value = median({values.begin(), values.end()}), .accepted = true});

  // A slope that is still going on is ahead of its last segment's median.
  const std::size_t first = values.size() - kPresentCommits;
  if (levels.size() > 1 && levels[levels.size() - 2].last + 1 >= first) return levels;
  Plateau present{last, median({values.begin() + first, values.end()})};
  const double move = size_of(levels.back().value, present.value);
  for (std::size_t i = first - 1; i < last && move > noise; ++i)
    present.accepted = present.accepted || is_abrupt(values, i, std::max(move, limit), limit);
  levels.back().last = first - 1;
  levels.push_back(present);
  return levels;
}

// Returns how far the last few commits are from the best value before them. This cheap bound spares most
// series the search for change points.
double largest_drift(std::span<const double> values, double worse) {
  double best = median_around(values, 0);
  double largest = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double value = median_around(values, i);
    if (worse * value < worse * best) best = value;
    if (i + kPresentCommits >= values.size()) largest = std::max(largest, worse * (value / best - 1));
  }
  return largest;
}

}  // namespace

std::optional<Drift> find_drift(std::span<const double> values, const DriftOptions& options) {
  const bool exact = options.is_exact;
  // Drift is a ratio, so the search starts after the last value that is not positive.
  const auto unusable = std::find_if(values.rbegin(), values.rend(), [](double x) { return !(x > 0); });
  const std::size_t skipped = values.rend() - unusable;
  values = values.subspan(skipped);
  if (values.size() < (exact ? 3 : kFewestNoisyCommits)) return std::nullopt;

  const double limit = options.tolerance + kRoundingSlack;
  const double noise = exact ? 0 : step_noise(values);
  const bool quiet = kQuietRatio * noise <= limit;
  const double needed = quiet ? limit + noise : std::max(limit, kClearRatio * noise);
  const double worse = options.better == Better::lower ? 1 : -1;
  if (!quiet && largest_drift(values, worse) <= needed) return std::nullopt;
  // A step that noise may have shrunk counts as accepted, so that an unclear case reports no drift.
  const std::vector<Plateau> levels = exact ? commit_levels(values, limit)
                                      : quiet
                                          ? smoothed_levels(values, std::max(limit - 2 * noise, 0.6 * limit))
                                          : detected_levels(values, limit, noise);
  Plateau accepted;
  for (const Plateau& level : levels) {
    if (level.accepted || worse * level.value <= worse * accepted.value) accepted = level;
  }
  const double change = levels.back().value / accepted.value - 1;
  if (worse * change <= needed) return std::nullopt;
  return Drift{skipped + accepted.last, accepted.value, change};
}

}  // namespace pawl::judge
