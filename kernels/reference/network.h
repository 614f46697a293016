// A Network's values and gradients in fp64, with no rounding between its steps.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "kernels/models/network.h"

namespace pawl::kernels {

using Doubles = std::vector<double>;
// Makes a layer's (outputs, inputs) weight. A weight is made for each use, so one exists at a time.
using WeightMaker = std::function<std::vector<float>(const Step& layer)>;

// Returns every value, from the input to the output.
std::vector<Doubles> reference_values(const Network& network, Doubles input, const WeightMaker& weight_of);

// Returns the gradient of the input, and then that of each layer's weight.
std::vector<Doubles> reference_gradients(const Network& network, const std::vector<Doubles>& values,
                                         Doubles grad_output, const WeightMaker& weight_of);

// ‖expected − actual‖ / ‖expected‖.
template <typename Real>
double noise_ratio(const std::vector<Real>& expected, const std::vector<float>& actual) {
  double signal = 0;
  double noise = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double value = expected[i];
    signal += value * value;
    noise += (value - actual.at(i)) * (value - actual.at(i));
  }
  return noise == 0 ? 0 : std::sqrt(noise / signal);
}

// The larger of two noise ratios, or NaN if either is.
inline double worse(double a, double b) { return b > a || std::isnan(b) ? b : a; }

}  // namespace pawl::kernels
