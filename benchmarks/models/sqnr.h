// Between a noise ratio, ‖error‖ / ‖reference‖, which a check bounds, and the decibels that users read.
#pragma once

#include <pawl/benchmark.h>

#include <algorithm>
#include <cmath>

namespace pawl::benchmarks {

inline constexpr double kFp32Rounding = 0x1p-24;

inline double noise_ratio_at(double decibels) { return std::pow(10.0, -decibels / 20); }

// A metric must be finite. So noise below the reference's own rounding counts as that, and a result that is
// not a number, which fails its check, has no SQNR.
inline void report_sqnr(State& state, const char* metric, double noise_ratio, double rounding = 0x1p-53) {
  if (std::isfinite(noise_ratio))
    state.metric({.name = metric,
                  .value = -20 * std::log10(std::max(noise_ratio, rounding)),
                  .unit = "dB",
                  .exact = true});
}

}  // namespace pawl::benchmarks
