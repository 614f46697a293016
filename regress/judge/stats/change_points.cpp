#include "regress/judge/stats/change_points.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "regress/judge/stats/noise.h"

namespace pawl::judge {
namespace {

// Each change has a price, in log-likelihood per ln(points). A draft partition, from which the noise is
// learnt, errs towards too many changes, as a missed change would be learnt as a second mode of the noise.
constexpr double kDraftPrice = 1.5;
constexpr double kFinalPrice = 2;
// A change must also show as a jump within this many points on each side, which slow wander does not.
constexpr std::size_t kJumpWindow = 20;
constexpr double kJumpPrice = 0.75;

// A series on a scale where its noise does not depend on its level.
struct Scaled {
  std::vector<double> points;
  double min_shift = 0;
};

Scaled scale(Points values, double min_change) {
  Scaled scaled{{values.begin(), values.end()}, std::log1p(min_change)};
  const auto [lowest, highest] = std::ranges::minmax_element(values);
  if (*lowest > 0) {
    for (double& point : scaled.points) point = std::log(point);
    return scaled;
  }
  std::vector<double> sizes;
  for (const double value : values) sizes.push_back(std::abs(value));
  // The upper quartile gives the unit, as half of such a series may well be zero.
  const double typical = quantile(sizes, 0.75);
  const double unit = typical > 0 ? typical : std::max(-*lowest, *highest);
  constexpr double kLargest = 1e100;  // The square of this limit is still finite.
  for (double& point : scaled.points) point = std::clamp(point / unit, -kLargest, kLargest);
  return scaled;
}

// Even the quietest timings wander by about the smallest shift of interest, so finer structure is not
// trusted. Counts repeat a hundred times more closely than that, and get a finer floor.
double noise_floor(const Scaled& series) {
  constexpr double kFinest = 1e-9;
  const double jitter = quantile(step_sizes(series.points), 0.8);
  return std::max(std::clamp(100 * jitter, series.min_shift / 10, series.min_shift), kFinest);
}

// The levels worth trying: those within reach of a point. Wide gaps between points are closed up, so
// that the cost does not depend on the range of the values.
struct LevelGrid {
  std::vector<std::size_t> first;  // For each point, the lowest level in its reach.
  std::size_t size = 0;
};

// Returns the places in `points`, from the lowest point to the highest.
std::vector<std::size_t> rising_order(Points points) {
  std::vector<std::pair<double, std::size_t>> sorted(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) sorted[i] = {points[i], i};
  std::ranges::sort(sorted, {}, &std::pair<double, std::size_t>::first);
  std::vector<std::size_t> order(points.size());
  std::ranges::transform(sorted, order.begin(), &std::pair<double, std::size_t>::second);
  return order;
}

LevelGrid level_grid(Points points, const std::vector<std::size_t>& order, const NoiseShape& noise) {
  constexpr double kWidestGap = 4 * NoiseShape::kMaxReach;
  LevelGrid grid{.first = std::vector<std::size_t>(points.size())};
  double position = 0;
  for (std::size_t i = 1; i < order.size(); ++i) {
    position += std::min((points[order[i]] - points[order[i - 1]]) / noise.cell, kWidestGap);
    grid.first[order[i]] = std::lround(position);
  }
  grid.size = grid.first[order.back()] + noise.gains.size();
  return grid;
}

// For each level, the best partition so far that ends at it.
class LevelScores {
 public:
  explicit LevelScores(std::size_t levels) : scores_(levels), begins_(levels) {}

  // Adds a point's `gains` to the levels from `first` on. A level whose score is below `after_change` starts
  // from that score instead, and begins a segment at the point. Returns the highest new score.
  double add_point(std::size_t point, std::size_t first, Points gains, double after_change) {
    const Step step{&scores_[first], &begins_[first], gains.data(), after_change, static_cast<double>(point)};
    TwoLevels highest{};
    std::size_t k = 0;
    for (; k + 2 <= gains.size(); k += 2) step.take(k, highest);
    double result = std::max(highest[0], highest[1]);
    if (k < gains.size()) step.take(k, result);
    return result;
  }

  [[nodiscard]] std::size_t level_with(double score, std::size_t first) const {
    return std::find(scores_.begin() + first, scores_.end(), score) - scores_.begin();
  }
  [[nodiscard]] std::size_t begin_at(std::size_t level) const {
    return static_cast<std::size_t>(begins_[level]);
  }

 private:
  // The noise decides each comparison, so a branch would often be mispredicted. Vectors need no branch.
  using TwoLevels [[gnu::vector_size(2 * sizeof(double))]] = double;

  struct Step {
    double* scores = nullptr;
    double* begins = nullptr;
    const double* gains = nullptr;
    double after_change = 0;
    double point = 0;

    template <typename Levels>
    void take(std::size_t k, Levels& highest) const {
      Levels score, begin, gain;
      std::memcpy(&score, scores + k, sizeof score);
      std::memcpy(&begin, begins + k, sizeof begin);
      std::memcpy(&gain, gains + k, sizeof gain);
      const auto changes = score < after_change;
      begin = changes ? Levels{} + point : begin;
      score = (changes ? Levels{} + after_change : score) + gain;
      highest = highest > score ? highest : score;
      std::memcpy(scores + k, &score, sizeof score);
      std::memcpy(begins + k, &begin, sizeof begin);
    }
  };

  std::vector<double> scores_;
  // Where each level's last segment begins. These whole numbers are doubles, to share the scores' lanes.
  std::vector<double> begins_;
};

// Finds the segments with the most gain after paying `price` for each change, by dynamic programming over
// the levels. The best score never falls, so a level out of a point's reach needs no update, and the
// time is linear in the points.
std::vector<Segment> best_partition(Points points, const std::vector<std::size_t>& order,
                                    const NoiseShape& noise, double price) {
  const LevelGrid grid = level_grid(points, order, noise);
  LevelScores scores(grid.size);
  std::vector<Segment> last_segments;  // How the best partition of each prefix ends.
  last_segments.reserve(points.size());
  double best = 0;
  Segment last{.level = points[0]};
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double highest = scores.add_point(i, grid.first[i], noise.gains, best - price);
    if (highest > best) {
      best = highest;
      const std::size_t level = scores.level_with(best, grid.first[i]);
      last.begin = scores.begin_at(level);
      last.level = points[i] + (static_cast<int>(level - grid.first[i]) - noise.reach()) * noise.cell;
    }
    last.end = i + 1;
    last_segments.push_back(last);
  }
  std::vector<Segment> segments;
  for (std::size_t end = points.size(); end > 0; end = segments.back().begin)
    segments.push_back(last_segments[end - 1]);
  std::ranges::reverse(segments);
  return segments;
}

std::vector<double> residuals_of(Points points, const std::vector<Segment>& segments) {
  std::vector<double> residuals;
  residuals.reserve(points.size());
  for (const Segment& segment : segments) {
    const double level = median_of(segment.of(points));
    for (const double point : segment.of(points)) residuals.push_back(point - level);
  }
  return residuals;
}

// Moves the boundary to the median of its likelihood, which is nearer the truth than the peak is.
void centre_boundary(Points points, const NoiseShape& noise, Segment& left, Segment& right) {
  constexpr double kLean = 0.25;
  std::vector<double> weights;
  double gain = 0;
  for (std::size_t i = left.begin; i + 1 < right.end; ++i) {
    gain += noise.gain(points[i] - left.level) - noise.gain(points[i] - right.level);
    // A point that is an outlier to both levels leans to the nearer.
    gain += std::abs(points[i] - left.level) < std::abs(points[i] - right.level) ? kLean : -kLean;
    weights.push_back(gain);
  }
  const double peak = *std::ranges::max_element(weights);
  double total = 0;
  for (double& weight : weights) weight = total += std::exp(weight - peak);
  const auto middle = std::lower_bound(weights.begin(), weights.end(), total / 2);
  left.end = right.begin = left.begin + 1 + (middle - weights.begin());
}

// Returns the log-likelihood ratio, near the boundary, of any two levels against two within `min_shift`.
double jump_evidence(const Scaled& series, const NoiseShape& noise, const Segment& left,
                     const Segment& right) {
  const std::size_t count_before = std::min(left.size(), kJumpWindow);
  const Segment window{left.end - count_before, std::min(right.end, right.begin + kJumpWindow)};
  const Points points = window.of(series.points);
  const LevelGrid grid = level_grid(points, rising_order(points), noise);
  std::vector<double> before(grid.size);
  std::vector<double> after(grid.size);
  for (std::size_t i = 0; i < grid.first.size(); ++i) {
    const auto scores = (i < count_before ? before : after).begin() + grid.first[i];
    std::transform(noise.gains.begin(), noise.gains.end(), scores, scores, std::plus<>());
  }
  const auto slack = static_cast<std::size_t>(series.min_shift / noise.cell);
  double without_jump = 0;
  for (std::size_t level = 0; level < grid.size; ++level) {
    const auto from = after.begin() + (level - std::min(level, slack));
    const auto to = after.begin() + std::min(level + slack + 1, grid.size);
    without_jump = std::max(without_jump, before[level] + *std::max_element(from, to));
  }
  return *std::ranges::max_element(before) + *std::ranges::max_element(after) - without_jump;
}

// Merges neighbours, the weakest boundary first, until every boundary's strength reaches `price`.
template <typename Strength>
void merge_weak(std::vector<Segment>& segments, double price, Strength strength) {
  std::vector<double> strengths;
  for (std::size_t i = 1; i < segments.size(); ++i)
    strengths.push_back(strength(segments[i - 1], segments[i]));
  while (!strengths.empty()) {
    const std::size_t i = std::ranges::min_element(strengths) - strengths.begin();
    if (strengths[i] >= price) return;
    segments[i].end = segments[i + 1].end;
    segments.erase(segments.begin() + i + 1);
    strengths.erase(strengths.begin() + i);
    if (i > 0) strengths[i - 1] = strength(segments[i - 1], segments[i]);
    if (i < strengths.size()) strengths[i] = strength(segments[i], segments[i + 1]);
  }
}

}  // namespace

double ChangePoint::change() const { return after == before ? 0 : (after - before) / std::abs(before); }

std::vector<ChangePoint> detect_changes(std::span<const double> values, double min_change) {
  if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) == values.end()) return {};
  const Scaled series = scale(values, min_change);
  const Points points = series.points;
  const std::vector<std::size_t> order = rising_order(points);
  const double floor = noise_floor(series);
  const double log_count = std::log(static_cast<double>(std::max(points.size(), kJumpWindow)));

  const std::vector<double> residuals = residuals_of(
      points, best_partition(points, order, guess_noise(points, floor), kDraftPrice * log_count));
  const NoiseShape noise = learn_noise(residuals, floor);
  std::vector<Segment> segments =
      best_partition(points, order, noise, kFinalPrice * log_count * redundancy(residuals));
  for (std::size_t i = 1; i < segments.size(); ++i)
    centre_boundary(points, noise, segments[i - 1], segments[i]);

  const auto change_at = [values](const Segment& left, const Segment& right) {
    return ChangePoint{right.begin, median_of(left.of(values)), median_of(right.of(values))};
  };
  merge_weak(segments, kJumpPrice * log_count, [&](const Segment& left, const Segment& right) {
    const bool too_small = std::abs(change_at(left, right).change()) < min_change;
    return too_small ? 0 : jump_evidence(series, noise, left, right);
  });

  std::vector<ChangePoint> changes;
  for (std::size_t i = 1; i < segments.size(); ++i)
    changes.push_back(change_at(segments[i - 1], segments[i]));
  return changes;
}

}  // namespace pawl::judge
