// Whether a noisy series' runs alone prove its change points. docs/alerts.md has the method.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "regress/judge/stats/change_points.h"

namespace pawl::judge {

// Outliers come in pairs too often for fewer runs to make a level.
inline constexpr std::size_t kLevelRuns = 3;

// `index` is the first run that is clearly at the new level.
struct CheckedChangePoint : ChangePoint {
  std::size_t last_old = 0;  // The last run that is clearly at the old level.
  bool is_proved = false;  // An unproved change point leads to the present level, and is worth a paired run.
};

// Returns the change points in order. Values are finite, one for each run. A change under `threshold`, a
// fraction, is left out. `series` is how many series share the budget of false alerts.
[[nodiscard]] std::vector<CheckedChangePoint> check_change_points(std::span<const double> values,
                                                                  double threshold, std::size_t series);

}  // namespace pawl::judge
