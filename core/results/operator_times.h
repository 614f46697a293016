// Breaks a `time` down by operator, in the type that breaks an instruction count down by function.
#pragma once

#include <vector>

#include "core/results/run.h"

namespace pawl {

using OperatorTimes = std::vector<FunctionCost>;

// Returns each operator's median over the repeats, the costliest first. An operator that a repeat lacks
// counts as zero there.
[[nodiscard]] OperatorTimes median_times(const std::vector<OperatorTimes>& repeats);

}  // namespace pawl
