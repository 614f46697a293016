#include "core/results/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace pawl {

double median(std::vector<double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

double robust_deviation(std::vector<double> values) {
  // Half of a normal distribution lies within 0.6745 deviations of its centre.
  constexpr double kNormalScale = 1 / 0.6744897501960817;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return kNormalScale * median(std::move(values));
}

}  // namespace pawl
