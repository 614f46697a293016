// Sums a verdict's rows up by suite.
#pragma once

#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// Returns a summary for each suite, hardware and metric, in that order, over the rows that compare two
// positive values. `error` and metrics in dB are no costs, so they have no summary.
[[nodiscard]] std::vector<SuiteSummary> summarise_suites(const std::vector<Row>& rows);

}  // namespace pawl::judge
