// Where a noisy series has moved, and whether its runs alone prove it. docs/alerts.md has the method.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pawl::judge {

// Outliers come in pairs too often for fewer runs to make a level.
inline constexpr std::size_t kLevelRuns = 3;

struct LevelShift {
  std::size_t last_old = 0;   // The last run that is clearly at the old level,
  std::size_t first_new = 0;  // and the first that is clearly at the new one.
  double before = 0;
  double after = 0;
  bool is_proved = false;  // An unproved one leads to the present level, and is worth a paired run.
};

// In order. Values are finite, one for each run. A shift under `threshold`, a fraction, is left out.
// `series` is how many share the budget of false alerts.
[[nodiscard]] std::vector<LevelShift> find_level_shifts(std::span<const double> values, double threshold,
                                                        std::size_t series);

}  // namespace pawl::judge
