// A `time` broken down by operator. It is held as an instruction count's functions are.
#pragma once

#include <vector>

#include "core/results/run.h"

namespace pawl {

using OperatorTimes = std::vector<FunctionCost>;

// Each operator's median over the repeats, the costliest first. It took no time where a repeat lacks it.
[[nodiscard]] OperatorTimes median_times(const std::vector<OperatorTimes>& repeats);

}  // namespace pawl
