// Compares the time per operator of two sides.
#pragma once

#include <vector>

#include "core/results/operator_times.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Returns every operator of either side, the largest move first, or nothing unless both sides have operators.
[[nodiscard]] std::vector<FunctionChange> operator_changes(const OperatorTimes& base,
                                                           const OperatorTimes& head);

// Fills the `functions` of each unpaired `time` row from the runs that gave its values.
void compare_operators(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head);

}  // namespace pawl::judge
