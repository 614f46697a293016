// Running a failed case again, to tell a failure that comes and goes from one that stays.
#pragma once

#include <functional>
#include <vector>

#include "flows/project/measure.h"
#include "runner/pair/pair.h"

namespace pawl::flows {

// Runs the `wanted` failures again. Where one passes, its results take its place in the run. Returns the
// failures that passed so. `other` is the other side, if there is one, and tells how long a run should take.
[[nodiscard]] std::vector<CaseResult> retry_failures(Measurement& measured, const Measurement* other,
                                                     const runner::AccuracyOptions& accuracy,
                                                     const std::function<bool(const CaseResult&)>& wanted);

// Runs the base until it fails as the head did, for long enough to see a failure that came once in
// `head_runs`.
[[nodiscard]] bool base_fails_too(const runner::Reading& base, const CaseResult& failure,
                                  std::size_t head_runs, Seconds time_limit);

}  // namespace pawl::flows
