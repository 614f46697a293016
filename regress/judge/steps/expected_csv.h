// Judges results against the rows of expected_results.csv.
#pragma once

#include <vector>

#include "core/results/expected_result.h"
#include "regress/judge/judge.h"

namespace pawl::judge {

// The verdict's first rows match `expected`, in its order. Such a row blocks if its result is absent, or
// outside its margin in either direction. `head` is from one hardware, and its first run with a case counts.
[[nodiscard]] Verdict judge_expected(const std::vector<ExpectedResult>& expected,
                                     const std::vector<Run>& head, const JudgeOptions& options);

}  // namespace pawl::judge
