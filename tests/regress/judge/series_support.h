// Seeded series for the tests of change points and the gate.
#pragma once

#include <cmath>
#include <random>
#include <vector>

namespace pawl::judge {

// Log-normal noise around 100, in which each point keeps `correlation` of the one before.
inline std::vector<double> noisy_series(std::size_t count, double noise, unsigned seed,
                                        double correlation = 0) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(0, noise * std::sqrt(1 - correlation * correlation));
  std::vector<double> values;
  for (double error = 0; values.size() < count;) {
    error = correlation * error + normal(random);
    values.push_back(100 * std::exp(error));
  }
  return values;
}

inline std::vector<double> with_step(std::vector<double> values, std::size_t index, double factor) {
  for (std::size_t i = index; i < values.size(); ++i) values[i] *= factor;
  return values;
}

// Multiplies a `share` of the points, at random, by `factor`.
inline std::vector<double> with_outliers(std::vector<double> values, double share, double factor,
                                         unsigned seed) {
  std::mt19937 random(~seed);
  for (double& value : values) value *= std::bernoulli_distribution(share)(random) ? factor : 1;
  return values;
}

}  // namespace pawl::judge
