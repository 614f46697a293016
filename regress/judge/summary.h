#pragma once

#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// One for each suite, hardware and metric, in that order, over the rows that compare two positive
// values. Accuracy is no cost, and has none.
[[nodiscard]] std::vector<SuiteSummary> summarise_suites(const std::vector<Row>& rows);

}  // namespace pawl::judge
