#include "runner/measure/sampling.h"

#include <algorithm>
#include <cmath>

#include "core/results/statistics.h"
#include "runner/measure/worker.h"

namespace pawl::runner {
namespace {

constexpr Seconds kWarmUpTime{0.05};
// Neighbouring samples share the machine's passing state, so a short steady stretch proves little.
constexpr Seconds kLeastSamplingTime{0.1};
constexpr std::size_t kLeastSamplesToBeSteady = 10;
constexpr double kSteadyHalfWidth = 0.01;
constexpr double kMostIterations = 1e12;

// Whether the median's 95% interval is narrow. The interval comes from ranks, as one from the deviation is
// too narrow when the machine has two speeds.
bool is_steady(std::vector<double> samples) {
  if (samples.size() < kLeastSamplesToBeSteady) return false;
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  const auto outside = static_cast<std::size_t>(std::max(0.0, (count - 1.96 * std::sqrt(count)) / 2 - 1));
  const double half_width = (samples[samples.size() - 1 - outside] - samples[outside]) / 2;
  return half_width <= kSteadyHalfWidth * median(samples);
}

}  // namespace

Calibration calibrate(const RunBatch& run, Seconds max_time, Seconds batch_time) {
  Calibration calibration;
  const Seconds warm_up = std::min(kWarmUpTime, max_time / 4);
  for (;;) {
    const Batch batch = run(calibration.iterations);
    calibration.spent += batch.wall;
    // Costly preparation ends the growth early, or one batch could take minutes.
    const bool mostly_preparation = calibration.iterations > 1 && batch.wall >= 25 * batch_time;
    if (batch.measured >= batch_time || mostly_preparation) {
      if (calibration.spent >= warm_up) return calibration;
      continue;
    }
    const double growth = std::clamp(1.2 * (batch_time / batch.measured), 1.2, 10.0);
    const double iterations = std::ceil(growth * static_cast<double>(calibration.iterations));
    if (iterations > kMostIterations) {
      throw CaseEnded(
          Status::failed,
          "the work takes no time, so the compiler has removed it; pass its result to pawl::keep()");
    }
    calibration.iterations = static_cast<std::uint64_t>(iterations);
  }
}

std::vector<double> take_samples(const RunBatch& run, Seconds max_time, std::size_t least_samples) {
  const Calibration calibration = calibrate(run, max_time);
  std::vector<double> samples;
  Seconds sampling{0};
  while (samples.size() < least_samples || (calibration.spent + sampling < max_time &&
                                            (sampling < kLeastSamplingTime || !is_steady(samples)))) {
    const Batch batch = run(calibration.iterations);
    sampling += batch.wall;
    samples.push_back(batch.measured.count() * 1e9 / static_cast<double>(calibration.iterations));
  }
  return samples;
}

}  // namespace pawl::runner
