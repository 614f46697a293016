// Decides how long a case is timed.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/text/clock.h"

namespace pawl::runner {

inline constexpr std::size_t kLeastSamples = 3;
// A batch is long enough that reading the clock and waking the worker are negligible.
inline constexpr Seconds kBatchTime{0.002};

// One batch of iterations.
struct Batch {
  Seconds measured;
  Seconds wall;  // The wall time includes unmeasured preparation, and the exchange with the worker.
};

using RunBatch = std::function<Batch(std::uint64_t iterations)>;

struct Calibration {
  std::uint64_t iterations = 1;
  Seconds spent{0};
};

// Warms up, and finds how many iterations make a batch long enough to time well. Throws CaseEnded
// if no number does, because the compiler has removed the work.
[[nodiscard]] Calibration calibrate(const RunBatch& run, Seconds max_time, Seconds batch_time = kBatchTime);

// Returns the nanoseconds per iteration of each batch. Batches run until their median is steady or the time
// is up.
[[nodiscard]] std::vector<double> take_samples(const RunBatch& run, Seconds max_time,
                                               std::size_t least_samples = kLeastSamples);

}  // namespace pawl::runner
