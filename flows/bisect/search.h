// Which commits to compare next. Every range that the search enters has had its two ends compared
// directly, so a wrong turn cannot end in a culprit.
#pragma once

#include <string>
#include <vector>

#include "flows/bisect/comparison_cache.h"

namespace pawl::flows {

// From `older` to `newer`, each commit a parent of the next, by first parents where they lead there.
[[nodiscard]] std::vector<std::string> line_between(const Repository& repository, const std::string& older,
                                                    const std::string& newer);

// How much worse the head is, as the logarithm of a ratio. Empty where there is no ratio.
[[nodiscard]] std::optional<double> worsening(const judge::Row& row);

// The part of what its series lost between the ends, `whole`, that `row` accounts for.
[[nodiscard]] double share_of(const judge::Row& row, const std::vector<judge::Row>& whole);

// Adds culprits, and notes, for the bisection's rows.
void find_culprits(const Repository& repository, ComparisonCache& cache, Bisection& bisection);

}  // namespace pawl::flows
