#include "regress/judge/stats/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/results/statistics.h"

namespace pawl::judge {
namespace {

constexpr double kMedianSize = 0.6745;  // The median size of a normal variable, in deviations.

std::vector<double> sizes_of(std::span<const double> values) {
  std::vector<double> sizes(values.size());
  std::transform(values.begin(), values.end(), sizes.begin(), [](double value) { return std::abs(value); });
  return sizes;
}

// Estimates the deviation of the bulk. Where a second mode lies far away, the median sees one mode only, so
// the deviation is widened until a `share` of the sizes is within `deviations` of it.
double deviation_from(const std::vector<double>& sizes, double share, double deviations) {
  return std::max(quantile(sizes, 0.5) / kMedianSize, quantile(sizes, share) / deviations);
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

double median_of(std::span<const double> values) { return median({values.begin(), values.end()}); }

std::vector<double> step_sizes(std::span<const double> points) {
  std::vector<double> sizes;
  sizes.reserve(points.size());
  for (std::size_t i = 1; i < points.size(); ++i) sizes.push_back(std::abs(points[i] - points[i - 1]));
  return sizes;
}

double NoiseShape::gain(double residual) const {
  const double cells = std::round(residual / cell);
  return std::abs(cells) > reach() ? 0 : gains[reach() - static_cast<int>(cells)];
}

NoiseShape guess_noise(std::span<const double> points, double floor) {
  constexpr int kCellsPerDeviation = 8;
  constexpr int kOutlierDeviations = 2;
  constexpr int kReach = kOutlierDeviations * kCellsPerDeviation;
  // A difference holds the noise of two points. A mode with a quarter of the points is in 35% of them.
  const double deviation = std::max(deviation_from(step_sizes(points), 0.65, 3) / std::sqrt(2.0), floor);
  NoiseShape shape{.cell = deviation / kCellsPerDeviation};
  for (int k = -kReach; k <= kReach; ++k) {
    const double z = static_cast<double>(k) / kCellsPerDeviation;
    shape.gains.push_back((kOutlierDeviations * kOutlierDeviations - z * z) / 2);
  }
  return shape;
}

NoiseShape learn_noise(std::span<const double> residuals, double floor) {
  constexpr int kCellsPerBandwidth = 3;
  constexpr int kKernelReach = 4 * kCellsPerBandwidth;
  constexpr int kReach = NoiseShape::kMaxReach;
  // An outlier's density as a share of the mode's. It caps a point's gain at ln(1 + 1 / 0.2) = 1.8.
  constexpr double kOutlierDensity = 0.2;

  const double deviation = std::max(deviation_from(sizes_of(residuals), 0.8, 6), floor);
  // The bandwidth follows the normal reference rule.
  const double bandwidth = 1.06 * deviation * std::pow(static_cast<double>(residuals.size()), -0.2);
  NoiseShape shape{.cell = bandwidth / kCellsPerBandwidth};

  std::array<double, 2 * kKernelReach + 1> kernel{};
  for (int k = -kKernelReach; k <= kKernelReach; ++k) {
    const double z = static_cast<double>(k) / kCellsPerBandwidth;
    kernel[k + kKernelReach] = std::exp(-z * z / 2);
  }
  std::array<double, 2 * (kReach + kKernelReach) + 1> density{};
  int reach = 0;
  for (const double residual : residuals) {
    const double cells = std::round(residual / shape.cell);
    if (std::abs(cells) > kReach) continue;
    const int offset = static_cast<int>(cells);
    reach = std::clamp(std::abs(offset) + kKernelReach, reach, kReach);
    for (std::size_t k = 0; k < kernel.size(); ++k) density[kReach - offset + k] += kernel[k];
  }
  const double outlier = kOutlierDensity * std::max(*std::ranges::max_element(density), 1.0);
  for (int k = -reach; k <= reach; ++k)
    shape.gains.push_back(std::log1p(density[kReach + kKernelReach + k] / outlier));
  return shape;
}

double redundancy(std::span<const double> residuals) {
  // A higher correlation comes from a trend, which must not hide the steps on top of it.
  constexpr double kMaxCorrelation = 0.5;
  // The residuals are clipped, so that outliers neither make nor mask a correlation.
  const double limit = 2 * quantile(sizes_of(residuals), 0.5) / kMedianSize;
  std::vector<double> clipped;
  clipped.reserve(residuals.size());
  for (const double residual : residuals) clipped.push_back(std::clamp(residual, -limit, limit));
  const double mean = std::reduce(clipped.begin(), clipped.end()) / static_cast<double>(clipped.size());
  for (double& value : clipped) value -= mean;
  const double variance = std::inner_product(clipped.begin(), clipped.end(), clipped.begin(), 0.0);
  const double covariance = std::inner_product(clipped.begin() + 1, clipped.end(), clipped.begin(), 0.0);
  const double correlation = variance > 0 ? std::clamp(covariance / variance, 0.0, kMaxCorrelation) : 0;
  // A first-order autoregression inflates the variance of a mean by this factor.
  return (1 + correlation) / (1 - correlation);
}

}  // namespace pawl::judge
