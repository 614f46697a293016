// The history gate: whether a new value lies outside its series' noise. docs/alerts.md has the method.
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
  double level = 0;       // The median of the runs since the last change point.
  double change = 0;      // value / level - 1.
  Interval interval;      // Where the true change lies, given the noise.
  double detectable = 0;  // The smallest change, in the direction of `change`, whose interval excludes zero.
  std::size_t runs = 0;   // How many runs there are since the last change point.
};

// `past` is oldest first. `rows` is how many series the run judges: they share one budget of false
// alarms. Returns nothing if `past` is too short, or a value is not positive and finite.
[[nodiscard]] std::optional<GateResult> gate(std::span<const double> past, double value, std::size_t rows);

}  // namespace pawl::judge
