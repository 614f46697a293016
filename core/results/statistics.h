// Robust estimates of a sample's centre and spread.
#pragma once

#include <vector>

namespace pawl {

// Both functions return NaN for no values.
[[nodiscard]] double median(std::vector<double> values);
// The median absolute deviation, scaled to estimate a normal distribution's standard deviation.
[[nodiscard]] double robust_deviation(std::vector<double> values);

}  // namespace pawl
