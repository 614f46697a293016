// Whether a new value lies outside the noise of its series. docs/detection.md has the method.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// Fewer runs than this say too little about the noise.
inline constexpr std::size_t kGateMinimumRuns = 10;
// Older runs are not looked at, so a caller need not load them.
inline constexpr std::size_t kGateWindow = 100;

struct GateResult {
  double level = 0;       // Of the runs since the last level shift.
  double change = 0;      // value / level - 1.
  Interval interval;      // Where the true change lies, given the noise.
  double detectable = 0;  // The smallest change, in the direction of `change`, whose interval excludes zero.
  std::size_t runs = 0;   // Since the last level shift.
};

// `past` is oldest first. `rows` is how many series the run judges: they share one budget of false
// alarms. Empty if `past` is too short, or a value is not positive and finite.
[[nodiscard]] std::optional<GateResult> gate(std::span<const double> past, double value, std::size_t rows);

}  // namespace pawl::judge
