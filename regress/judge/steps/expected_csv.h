// Judging results against the rows of expected_results.csv.
#pragma once

#include <vector>

#include "core/results/expected_result.h"
#include "regress/judge/judge.h"

namespace pawl::judge {

// The verdict's first rows are those of `expected`, in its order. One blocks if its result is outside its
// margin on either side, or absent. `head` is from one hardware, and its earlier runs win.
[[nodiscard]] Verdict judge_expected(const std::vector<ExpectedResult>& expected,
                                     const std::vector<Run>& head, const JudgeOptions& options);

}  // namespace pawl::judge
