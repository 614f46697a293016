// The verdict on one metric.
#pragma once

#include <string>

#include "core/config/tolerances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// 105 / 100 - 1 is a little over 0.05, and converting a unit moves the last digit too.
inline constexpr double kRoundingSlack = 1e-12;

void add_note(Row& row, const std::string& note);

// Returns the growth in cost that a change means, so that a rate that halves is as bad as a time that
// doubles.
[[nodiscard]] double harm_of(double change, Better better);
[[nodiscard]] double worse_end(const Interval& interval, Better better);

// Returns zero, except for the resident size of a small process and the time of a short kernel on a GPU.
[[nodiscard]] double least_tolerance(const Row& row);
// Returns the policy's tolerance, or the least one if that is more.
[[nodiscard]] double tolerance_of(const Row& row, const Policy& policy);

// Fills in the row's numbers and verdict from two valid values, by the tolerance alone. The caller has set
// the row's metric, unit and direction.
void compare_values(Row& row, double base, double head, double tolerance);

// Returns the verdict for a change, its interval and a tolerance, which are all given as head / base - 1.
[[nodiscard]] RowVerdict outcome_within(double change, const Interval& interval, double tolerance,
                                        Better better);

// Sets `blocks` and `ignored` from the verdict and the rules.
void set_blocking(Row& row, const std::vector<Rule>& rules);

}  // namespace pawl::judge
