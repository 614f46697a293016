// The shape of a series' noise, as a table of how well a point fits each level near it.
#pragma once

#include <span>
#include <vector>

namespace pawl::judge {

// Returns the value that a `share` of `values` do not exceed. `values` must not be empty.
[[nodiscard]] double quantile(std::vector<double> values, double share);
[[nodiscard]] double median_of(std::span<const double> values);

// A point is either noise around its level or an outlier. Its gain is the log-likelihood ratio of the
// two, so it is never negative, it is zero far from the level, and no one point can buy a change.
struct NoiseShape {
  static constexpr int kMaxReach = 64;

  double cell = 0;            // The distance between two levels that are tried.
  std::vector<double> gains;  // One for each level from reach() cells below a point to reach() above it.

  [[nodiscard]] int reach() const { return static_cast<int>(gains.size() / 2); }
  [[nodiscard]] double gain(double residual) const;
};

// Fits a normal bell to the differences between neighbours, which changes of level barely affect. There must
// be at least two points. The noise counts as at least `floor`, which is positive.
[[nodiscard]] NoiseShape guess_noise(std::span<const double> points, double floor);

// Makes a kernel density estimate, as real noise is skewed, and has a sharp mode for each kind of machine.
[[nodiscard]] NoiseShape learn_noise(std::span<const double> residuals, double floor);

// Returns how many of these residuals are worth one independent point: from 1 to 3.
[[nodiscard]] double redundancy(std::span<const double> residuals);

// Returns the differences between neighbours, without their signs.
[[nodiscard]] std::vector<double> step_sizes(std::span<const double> points);

}  // namespace pawl::judge
