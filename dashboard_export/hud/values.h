// The HUD has no unit column, keeps Float32 and shows values floored to two decimals.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::dashboard {

struct HudValue {
  std::string unit;  // Part of the series' name, so that a series never changes unit.
  double value = 0;
  double target = 0;  // The metric's bound, or 0.
};

// The value in the one unit that its kind of metric always has. Flooring takes over 1% from a
// value below 1, so that also comes in a finer unit; and only so, if it would show as zero.
// Empty if the value is invalid or beyond Float32.
[[nodiscard]] std::vector<HudValue> hud_values(const std::string& name, const Metric& metric);

}  // namespace pawl::dashboard
