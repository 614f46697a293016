// Chooses the units in which a metric goes to the HUD, which has no unit column, keeps Float32 and shows
// values floored to two decimals.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::dashboard {

struct HudValue {
  std::string unit;  // The unit is part of the series' name, so a series never changes unit.
  double value = 0;
  double target = 0;  // The metric's bound, or 0.
};

// Gives the value in the fixed unit of its kind of metric. Flooring can take over 1% from a value below 1, so
// such a value is given in a finer unit too. A unit in which the value would show as zero is left out. The
// result is empty if the value is invalid or beyond Float32.
[[nodiscard]] std::vector<HudValue> hud_values(const std::string& name, const Metric& metric);

}  // namespace pawl::dashboard
