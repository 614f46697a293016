// Runs failed cases again, to tell a failure that comes and goes from one that stays.
#pragma once

#include <functional>
#include <vector>

#include "flows/project/measure.h"
#include "runner/pair/pair.h"

namespace pawl::flows {

// Whether one of `results` is of the failure's case, and fails in the same way.
[[nodiscard]] bool has_same_failure(const std::vector<CaseResult>& results, const CaseResult& failure);

// Runs the `wanted` failures again, and returns those that then passed. Their new results replace them in the
// run. `other` is the other side or null; its durations tell when a retry has hung.
[[nodiscard]] std::vector<CaseResult> retry_failures(Measurement& measured, const Measurement* other,
                                                     const runner::AccuracyOptions& accuracy,
                                                     const std::function<bool(const CaseResult&)>& wanted);

// Whether the base fails as the head did. The base runs often enough to show a failure that came once in
// `head_runs` runs.
[[nodiscard]] bool base_fails_too(const runner::Reading& base, const CaseResult& failure,
                                  std::size_t head_runs, Seconds time_limit);

}  // namespace pawl::flows
