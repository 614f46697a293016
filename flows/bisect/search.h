// The search that picks which commits to compare next. Every range that it enters has had its two ends
// compared directly, so a wrong turn cannot end in a culprit.
#pragma once

#include <optional>
#include <vector>

#include "flows/bisect/comparison_cache.h"

namespace pawl::flows {

// Returns how much worse the head is, as the logarithm of a ratio, or nothing where there is no ratio.
[[nodiscard]] std::optional<double> worsening(const judge::Row& row);

// Returns the share of its series' loss that `row` accounts for. `whole` compares the bisection's two ends.
[[nodiscard]] double share_of(const judge::Row& row, const std::vector<judge::Row>& whole);

// Adds culprits, and notes, for the bisection's rows.
void find_culprits(const Repository& repository, ComparisonCache& cache, Bisection& bisection);

}  // namespace pawl::flows
